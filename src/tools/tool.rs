//! What a tool is made of. The types of its function give both of its schemas.

use std::sync::Arc;

use agenda::Agenda;
use model::{Error, ErrorKind, RequestContext, Result};
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value};

use super::arguments::field::Field;
use super::arguments::{parameter, placeholders};
use super::reply::schema::{self, Nested};
use super::reply::{Reply, Shape, text};

/// Generating them would take longer than all the rest of a start, so a test does.
const OUTPUT_SCHEMAS: &str = include_str!("output-schemas.txt");
const MAX_ERROR: usize = 4_000;
/// Gemini CLI has its model add this to calls, and then passes it on.
const FOR_THE_CLIENT: &str = "wait_for_previous";

/// What a tool does to calendars. Its annotations and read-only mode both follow from this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Power {
    Reads,
    Adds,
    Alters,
}

pub struct Tool {
    pub name: &'static str,
    pub(super) title: &'static str,
    pub(super) description: &'static str,
    pub(super) power: Power,
    pub(super) nested: Nested,
    pub(super) handler: &'static dyn Handles,
}

pub(super) struct Handler<A, R>(pub fn(&Agenda, A) -> Result<Reply<R>>);

pub(super) trait Handles: Sync {
    fn input_schema(&self) -> Value;

    fn output_schema(&self, nested: Nested) -> Value;

    fn call(&self, agenda: &Agenda, arguments: Map<String, Value>) -> Result<Reply>;
}

impl<A: Field, R: Shape> Handles for Handler<A, R> {
    fn input_schema(&self) -> Value {
        parameter::schema(&A::parameters(), true)
    }

    fn output_schema(&self, nested: Nested) -> Value {
        schema::of::<R>(nested)
    }

    fn call(&self, agenda: &Agenda, mut arguments: Map<String, Value>) -> Result<Reply> {
        arguments.shift_remove(FOR_THE_CLIENT);
        let remark = placeholders::remove(&mut arguments, &A::parameters());
        let outcome = A::from_call(arguments, &|text| agenda.spelled_out(text))
            .and_then(|it| self.0(agenda, it))
            .map(Reply::untyped);
        match (outcome, remark) {
            (Ok(reply), Some(remark)) => Ok(reply.warning(remark)),
            (Err(error @ Error { kind: ErrorKind::Invalid, .. }), Some(remark)) => {
                Err(Error { message: format!("{error}. Note that {remark}"), ..error })
            }
            (outcome, _) => outcome,
        }
    }
}

impl Tool {
    pub fn writes(&self) -> bool {
        self.power != Power::Reads
    }

    /// What its line in `output-schemas.txt` has to say.
    pub fn generate_output_schema(&self) -> Value {
        self.handler.output_schema(self.nested)
    }

    pub fn definition(&self) -> rmcp::model::Tool {
        let object = |schema: Value| Arc::new(if let Value::Object(fields) = schema { fields } else { Map::new() });
        let stored = OUTPUT_SCHEMAS.lines().find_map(|line| line.strip_prefix(self.name)?.strip_prefix(' '));
        let output =
            stored.and_then(|text| serde_json::from_str(text).ok()).expect("a test stores every tool's schema");
        let [input, output] = [self.handler.input_schema(), output].map(object);
        let annotations = ToolAnnotations::new()
            .read_only(!self.writes())
            .destructive(self.power == Power::Alters)
            // A write can make a provider mail people.
            .open_world(self.writes());
        // False is the default, and the list of tools has no bytes to spare.
        let annotations = if self.writes() { annotations } else { annotations.idempotent(true) };
        rmcp::model::Tool::new(self.name, self.description, input)
            .with_title(self.title)
            .with_raw_output_schema(output)
            .with_annotations(annotations)
    }

    /// The caller words an error's advice, with [`Wording::explain`](super::reply::advice::Wording::explain).
    pub fn call(&self, agenda: &Agenda, arguments: Map<String, Value>) -> Result<Reply> {
        if self.writes() {
            agenda.settings().check_writable()?;
        }
        let outcome = RequestContext::current().run(|| self.handler.call(agenda, arguments));
        outcome.map_err(|error| Error { message: text::one_line(&text::cut(&error.message, MAX_ERROR)), ..error })
    }
}
