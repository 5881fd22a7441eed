//! Importing a file that the user has chosen in the browser. It is no tool of the model's.

use agenda::{Agenda, Consent};
use formats::table::DateOrder;
use model::{Error, Result};

use super::import_events::{Counts, import};
use crate::tools::arguments::arguments;
use crate::tools::reply::Reply;
use crate::tools::reply::receipt::Written;
use crate::tools::reply::schema::Nested;
use crate::tools::tool::{Handler, Power, Tool};

arguments! {
    struct Arguments {
        name: String,
        base64: String,
        encoding: Option<String>,
        date_order: Option<DateOrder>,
        calendar: Option<String>,
        preview: bool,
        notify: bool,
        allow_loss: bool,
    }
}

pub static TOOL: Tool = Tool {
    name: "view_import",
    title: "Import a file",
    description: "",
    power: Power::Alters,
    nested: Nested::Named,
    handler: &Handler(run),
};

fn run(agenda: &Agenda, arguments: Arguments) -> Result<Reply<Written<Counts>>> {
    let Arguments { name, base64, encoding, date_order, calendar, preview, notify, allow_loss } = arguments;
    let bytes = data_encoding::BASE64.decode(base64.as_bytes()).map_err(|_| Error::invalid("base64 is not Base64"))?;
    let encoding = encoding.map(|label| label.parse()).transpose()?;
    let options = formats::Options { encoding, date_order, ..formats::Options::in_zone(agenda.zone().clone()) };
    import(agenda, formats::from_bytes(&name, bytes, &options)?, calendar, Consent { notify, allow_loss }, preview)
}
