//! The kinds of body that an item can have, and how a test gives it one.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Fields, Stored};

/// What wrote a body, which decides the shape of its `RTFBody`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BodyKind {
    /// It came as plain text, or was set through `Body`.
    #[default]
    Text,
    /// Plain text that went through the rich edit control. Unconfirmed: setting `Body` may leave this instead.
    RichEdit,
    /// Plain text that Exchange turned into HTML.
    ExchangeHtml,
    /// Plain text typed in Outlook on the web, which spells out its default font and colour.
    WebHtml,
    /// Typed in Outlook's editor and kept as RTF.
    Word(Sample),
    /// The same, with a picture that is kept as an attachment and leaves only a placeholder.
    WordObject,
    /// Typed in Outlook's editor and kept as HTML.
    Html(Sample),
}

/// What follows the test's own text, which is never formatted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sample {
    Nothing,
    /// Letters for which the editor picks another font by itself.
    OtherScript,
    /// An address that the editor made a link by itself.
    BareAddress,
    Bold,
    /// With a text of its own.
    Link,
    Table,
    Picture,
    Colour,
    List,
}

impl Sample {
    const ALL: [Self; 9] = [
        Self::Nothing,
        Self::OtherScript,
        Self::BareAddress,
        Self::Bold,
        Self::Link,
        Self::Table,
        Self::Picture,
        Self::Colour,
        Self::List,
    ];
}

impl BodyKind {
    pub fn all() -> Vec<Self> {
        let simple = [Self::Text, Self::RichEdit, Self::ExchangeHtml, Self::WebHtml, Self::WordObject];
        simple.into_iter().chain(Sample::ALL.map(Self::Word)).chain(Sample::ALL.map(Self::Html)).collect()
    }

    /// Whether a person would miss something in its plain text. A bare address is shown as a link there too.
    pub fn is_formatted(self) -> bool {
        match self {
            Self::Text | Self::RichEdit | Self::ExchangeHtml | Self::WebHtml => false,
            Self::WordObject => true,
            Self::Word(sample) | Self::Html(sample) => {
                !matches!(sample, Sample::Nothing | Sample::OtherScript | Sample::BareAddress)
            }
        }
    }

    /// What `Body` gives for this kind of body around `text`.
    pub fn plain_text(self, text: &str) -> String {
        format!("{text}{}", self.ending())
    }

    /// The sample as `Body` has it. Links are as OGCS expects them in its Google Meet block; the rest is unconfirmed.
    pub(crate) fn ending(self) -> &'static str {
        let sample = match self {
            Self::Word(sample) | Self::Html(sample) => sample,
            Self::WordObject => Sample::Picture,
            _ => Sample::Nothing,
        };
        match sample {
            Sample::Nothing => "",
            Sample::OtherScript => "\r\n東京\r\n",
            Sample::BareAddress if matches!(self, Self::Word(_)) => "\r\nhttps://example.org/plan\r\n",
            Sample::BareAddress => "\r\nhttps://example.org/plan <https://example.org/plan> \r\n",
            Sample::Bold | Sample::Colour => "\r\nBe on time\r\n",
            Sample::Link => "\r\nThe plan <https://example.org/plan> \r\n",
            Sample::Table => "\r\nRoom\t12\t\r\n",
            Sample::Picture => "\r\n \r\n",
            Sample::List => "\r\n*\tBread\r\n*\tMilk\r\n",
        }
    }
}

impl Fields {
    fn body(&self) -> (BodyKind, Option<String>) {
        (self.body_kind, self.texts.get("Body").cloned())
    }

    fn set_body(&mut self, kind: BodyKind, text: &str) {
        self.body_kind = kind;
        self.texts.insert("Body".to_owned(), kind.plain_text(text));
    }

    pub(crate) fn set_own_body(&mut self, kind: BodyKind, text: &str) {
        self.set_body(kind, text);
        self.has_own_body = true;
    }
}

impl Stored {
    /// For a task, an appointment or a series. Exceptions without a body of their own follow [PidLidFExceptionalBody].
    pub fn set_body(&mut self, kind: BodyKind, text: &str) {
        if let Some(task) = &mut self.task {
            (task.body_kind, task.body) = (kind, kind.plain_text(text));
            return;
        }
        let before = self.fields.body();
        let heirs = self.exceptions.values_mut().flatten().filter(|own| !own.has_own_body && own.body() == before);
        for fields in heirs.chain([&mut self.fields]) {
            fields.set_body(kind, text);
        }
    }

    /// For the occurrence of `day` alone, which makes it an exception.
    pub fn set_body_on(&mut self, day: Date, kind: BodyKind, text: &str) {
        let mut fields = self.occurrence(day).expect("the occurrence is deleted");
        fields.set_own_body(kind, text);
        self.exceptions.insert(day, Some(fields));
    }
}
