//! Content lines that keep their original bytes.

use std::borrow::Cow;

const BOM: &[u8] = "\u{feff}".as_bytes();
const MAX_LINE_OCTETS: usize = 75;

fn is_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// One logical line as it stands in the file: with its folds, its line end and any blank lines after it.
#[derive(Clone, Debug)]
pub struct Line<'a>(Cow<'a, [u8]>);

impl<'a> Line<'a> {
    /// Takes the first logical line of `bytes`. CRLF, LF and CR all end a line.
    pub fn first_of(bytes: &'a [u8]) -> Self {
        let mut end = 0;
        loop {
            end += memchr::memchr2(b'\r', b'\n', &bytes[end..]).unwrap_or(bytes.len() - end);
            end += bytes[end..].iter().take_while(|byte| is_break(byte)).count();
            if !matches!(bytes.get(end), Some(b' ' | b'\t')) {
                return Self(Cow::Borrowed(&bytes[..end]));
            }
        }
    }

    /// Folds `text`, which must hold no line break, and ends it with `newline`.
    pub fn new(text: &str, newline: &str) -> Self {
        let mut raw = String::with_capacity(text.len() + 8);
        let mut width = 0;
        for c in text.chars() {
            if width + c.len_utf8() > MAX_LINE_OCTETS {
                raw.push_str(newline);
                raw.push(' ');
                width = 1;
            }
            raw.push(c);
            width += c.len_utf8();
        }
        raw.push_str(newline);
        Self(Cow::Owned(raw.into_bytes()))
    }

    pub fn raw(&self) -> &[u8] {
        &self.0
    }

    /// The line end that this line uses, for new lines to match.
    pub fn newline(&self) -> &'static str {
        match self.0.iter().position(is_break).map(|at| &self.0[at..]) {
            Some([b'\n', ..]) => "\n",
            Some([b'\r', rest @ ..]) if !rest.contains(&b'\n') => "\r",
            _ => "\r\n",
        }
    }

    /// Unfolding works on bytes, since some writers fold inside a character.
    pub fn unfolded(&self) -> Cow<'_, [u8]> {
        let raw = self.0.strip_prefix(BOM).unwrap_or(&self.0).trim_ascii_start();
        let raw = &raw[..raw.len() - raw.iter().rev().take_while(|byte| is_break(byte)).count()];
        if memchr::memchr2(b'\r', b'\n', raw).is_none() {
            return Cow::Borrowed(raw);
        }
        let mut pieces = raw.split(is_break).filter(|piece| !piece.is_empty());
        let mut joined = pieces.next().unwrap_or_default().to_vec();
        pieces.for_each(|piece| joined.extend_from_slice(&piece[1..]));
        Cow::Owned(joined)
    }

    /// The property name, in upper case.
    pub fn name(&self) -> Cow<'_, [u8]> {
        let plain = self.0.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-')).count();
        if matches!(self.0.get(plain), Some(b':' | b';')) {
            return Cow::Borrowed(&self.0[..plain]);
        }
        let text = self.unfolded();
        let end = memchr::memchr2(b':', b';', &text).unwrap_or(0);
        Cow::Owned(text[..end].trim_ascii().to_ascii_uppercase())
    }

    pub fn is(&self, name: &str) -> bool {
        *self.name() == *name.as_bytes()
    }

    pub fn property(&self) -> Property<'_> {
        let text = match self.unfolded() {
            // The strict check is several times faster.
            Cow::Borrowed(bytes) => {
                std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
            }
            Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        };
        let colon = find_unquoted(&text, b':').or_else(|| text.find(':')).unwrap_or(text.len());
        Property { text, colon }
    }
}

fn find_unquoted(text: &str, wanted: u8) -> Option<usize> {
    let mut quoted = false;
    text.bytes().position(|byte| {
        quoted ^= byte == b'"';
        byte == wanted && !quoted
    })
}

/// An unfolded line, split into parameters and value.
pub struct Property<'a> {
    text: Cow<'a, str>,
    colon: usize,
}

impl Property<'_> {
    pub fn value(&self) -> &str {
        self.text.get(self.colon + 1..).unwrap_or_default()
    }

    /// Each parameter as its name and its value, still quoted.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut rest = self.text[..self.colon].split_once(';').map(|(_name, rest)| rest);
        std::iter::from_fn(move || {
            let text = rest?;
            let end = find_unquoted(text, b';');
            rest = end.map(|end| &text[end + 1..]);
            let parameter = &text[..end.unwrap_or(text.len())];
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            Some((name.trim(), value.trim()))
        })
    }

    pub fn parameter(&self, wanted: &str) -> Option<&str> {
        self.parameters().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim_matches('"'))
    }

    pub fn parameter_is(&self, name: &str, value: &str) -> bool {
        self.parameter(name).is_some_and(|actual| actual.eq_ignore_ascii_case(value))
    }

    /// The parameters as `;A=b;C=d`, without the named ones.
    pub fn parameters_except(&self, dropped: &[&str]) -> String {
        self.parameters()
            .filter(|(name, _)| !name.is_empty() && !dropped.iter().any(|dropped| name.eq_ignore_ascii_case(dropped)))
            .map(|(name, value)| format!(";{name}={value}"))
            .collect()
    }

    /// The value as TEXT.
    pub fn text(&self) -> String {
        crate::value::unescape(self.value())
    }
}
