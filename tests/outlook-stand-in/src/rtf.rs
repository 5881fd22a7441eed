//! `RTFBody`. Every body has one, since Outlook wraps plain text and HTML in RTF [MS-OXRTFEX].

use backends::outlook::automation::Value;

use crate::{BodyKind, State, rtf_html, rtf_word};

/// It has four fonts and the colour of links, though the text uses none but the first.
const FROM_TEXT: &str = r"{\rtf1\ansi\ansicpg1252\fromtext \fbidis \deff0{\fonttbl
{\f0\fswiss\fcharset0 Arial;}
{\f1\fmodern Courier New;}
{\f2\fnil\fcharset2 Symbol;}
{\f3\fmodern\fcharset0 Courier New;}}
{\colortbl\red0\green0\blue0;\red0\green0\blue255;}
\uc1\pard\plain\deftab360 \f0\fs20 ";

const RICH_EDIT: &str = r"{\rtf1\ansi\ansicpg1252\deff0\nouicompat\deflang1033{\fonttbl{\f0\fswiss\fcharset0 Calibri;}}
{\colortbl ;\red0\green0\blue0;}
{\*\generator Riched20 16.0.4266}{\*\mmathPr\mwrapIndent1440 }\viewkind4\uc1
\pard\cf1\f0\fs22 ";

/// `body` is what `Body` gives.
pub fn value(state: &State, kind: BodyKind, body: &str) -> Value {
    if body.is_empty() && state.empty_bodies_lack_rtf {
        return Value::Empty;
    }
    Value::List(kind.rtf(body).bytes().map(|byte| i32::from(byte).into()).collect())
}

impl BodyKind {
    /// What `RTFBody` gives where `Body` gives `body`.
    pub fn rtf(self, body: &str) -> String {
        let text = body.strip_suffix(self.ending()).unwrap_or(body).replace("\r\n", "\n");
        let lines: Vec<_> = text.split('\n').collect();
        let paragraphs = || lines.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\\par\n");
        let document = match self {
            Self::Text => [FROM_TEXT, &paragraphs(), "}"].concat(),
            // The control ends what it writes with a zero byte.
            Self::RichEdit => [RICH_EDIT, &paragraphs(), "\\par\n}\n\0"].concat(),
            Self::ExchangeHtml => rtf_html::from_exchange(&lines),
            Self::WebHtml => rtf_html::from_web(&lines),
            Self::Html(sample) => rtf_html::from_word(&lines, sample),
            Self::Word(sample) => rtf_word::with_sample(&lines, sample),
            Self::WordObject => rtf_word::with_object(&lines),
        };
        document.replace('\n', "\r\n")
    }
}

/// Beyond Latin-1 it takes signed UTF-16 units, each with a substitute for old readers.
pub fn escaped(line: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit).map(char::from) {
        Ok(letter @ ('\\' | '{' | '}')) => format!("\\{letter}"),
        Ok('\t') => r"\tab ".to_owned(),
        Ok(letter @ ' '..='~') => letter.to_string(),
        Ok('\u{A0}'..) => format!(r"\'{unit:02x}"),
        _ => format!(r"\u{} ?", unit as i16),
    };
    line.encode_utf16().map(unit).collect()
}
