//! Content lines that keep their original bytes.

use std::borrow::Cow;

use crate::lenient::encoding::Packing;
use crate::lenient::lines::{self, Continuation};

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
        let (mut end, mut continuation) = (folded_length(bytes), None);
        while end < bytes.len() {
            let (line, rest) = (without_breaks(&bytes[..end]), &bytes[end..]);
            if !line.ends_with(b"=") && lines::is_plainly_a_property(rest) {
                break;
            }
            let continuation = *continuation.get_or_insert_with(|| Continuation::of(&Line(line.into()).unfolded()));
            let next = &rest[..folded_length(rest)];
            let is_soft_break = count_breaks(&bytes[line.len()..end]) == 1 && continuation.is_soft_break(line, next);
            if !is_soft_break && !continuation.is_more_prose(&Line(next.into()).unfolded()) {
                break;
            }
            end += next.len();
        }
        Self(Cow::Borrowed(&bytes[..end]))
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
        let raw = without_breaks(self.0.strip_prefix(BOM).unwrap_or(&self.0).trim_ascii_start());
        let Some(first_break) = memchr::memchr2(b'\r', b'\n', raw) else { return Cow::Borrowed(raw) };
        let (mut joined, mut rest) = (raw[..first_break].to_vec(), &raw[first_break..]);
        let mut continuation = None;
        while !rest.is_empty() {
            let (breaks, after) = rest.split_at(rest.iter().take_while(|byte| is_break(byte)).count());
            let piece;
            (piece, rest) = after.split_at(memchr::memchr2(b'\r', b'\n', after).unwrap_or(after.len()));
            if continuation.is_none() && joined.ends_with(b"=") && joined.contains(&b':') {
                continuation = Some(Continuation::of(&joined));
            }
            match piece {
                _ if continuation.is_some_and(|it| it.is_soft_break(&joined, piece)) => {
                    joined.pop();
                    joined.extend_from_slice(piece);
                }
                [b' ' | b'\t', folded @ ..] => joined.extend_from_slice(folded),
                _ => joined.extend(b"\\n".repeat(count_breaks(breaks)).iter().chain(piece)),
            }
        }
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
        let unfolded = self.unfolded();
        let text = match (unpacked(&unfolded), unfolded) {
            (Some((text, _)), _) => Cow::Owned(text),
            // The strict check is several times faster.
            (None, Cow::Borrowed(bytes)) => {
                std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
            }
            (None, Cow::Owned(bytes)) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        };
        let colon = find_colon(text.as_bytes()).unwrap_or(text.len());
        Property { text, colon }
    }

    /// Whether it has bytes that are not text in its charset.
    pub fn is_garbled(&self) -> bool {
        let unfolded = self.unfolded();
        unpacked(&unfolded).map_or_else(|| std::str::from_utf8(&unfolded).is_err(), |(_, has_errors)| has_errors)
    }

    /// The unfolded line as the standard would have it, if this one is packed or lacks a fold. Bytes that could not be
    /// read are never given up.
    pub fn respelled(&self) -> Option<String> {
        let mut pieces = self.0.split(is_break).filter(|piece| !piece.is_empty()).skip(1);
        let is_irregular =
            pieces.any(|piece| !matches!(piece, [b' ' | b'\t', ..])) || unpacked(&self.unfolded()).is_some();
        (is_irregular && !self.is_garbled()).then(|| self.property().text.into_owned())
    }
}

/// How many bytes the first line takes with its folds, its line end and any blank lines.
fn folded_length(bytes: &[u8]) -> usize {
    let mut end = 0;
    loop {
        end += memchr::memchr2(b'\r', b'\n', &bytes[end..]).unwrap_or(bytes.len() - end);
        end += bytes[end..].iter().take_while(|byte| is_break(byte)).count();
        if !matches!(bytes.get(end), Some(b' ' | b'\t')) {
            return end;
        }
    }
}

fn without_breaks(line: &[u8]) -> &[u8] {
    &line[..line.len() - line.iter().rev().take_while(|byte| is_break(byte)).count()]
}

fn count_breaks(breaks: &[u8]) -> usize {
    Some(memchr::memchr_iter(b'\n', breaks).count()).filter(|feeds| *feeds > 0).unwrap_or(breaks.len())
}

fn unpacked(unfolded: &[u8]) -> Option<(String, bool)> {
    let colon = find_colon(unfolded)?;
    let (head, value) = (&unfolded[..colon], &unfolded[colon + 1..]);
    Some(Packing::of(head)?.unpack(head, value))
}

fn find_colon(line: &[u8]) -> Option<usize> {
    find_unquoted(line, b':').or_else(|| memchr::memchr(b':', line))
}

fn find_unquoted(text: &[u8], wanted: u8) -> Option<usize> {
    let mut quoted = false;
    text.iter().position(|&byte| {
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
            let end = find_unquoted(text.as_bytes(), b';');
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

/// Whether the line holds Evolution's note of a server's version.
pub(crate) fn is_version(line: &Line<'_>) -> bool {
    let name = line.name();
    name.starts_with(b"X-EVOLUTION-") && (name.ends_with(b"ETAG") || name.ends_with(b"CHANGEKEY"))
}
