//! Cuts a byte stream into messages. Each may end in a newline or a NUL, or follow a Content-Length header.

use std::io::{self, BufRead, Read};

pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    Message(Vec<u8>),
    TooLarge,
    BadHeader,
}

pub struct Frames<R> {
    input: R,
    /// What remains of an oversized body. It is skipped only after its error has gone out.
    to_skip: u64,
}

impl<R: BufRead> Frames<R> {
    pub fn new(input: R) -> Self {
        Self { input, to_skip: 0 }
    }

    /// `None` at the end of input.
    pub fn read(&mut self) -> io::Result<Option<Frame>> {
        io::copy(&mut (&mut self.input).take(std::mem::take(&mut self.to_skip)), &mut io::sink())?;
        let mut line = Vec::new();
        let mut ending = None;
        while line.trim_ascii().is_empty() && line.len() <= MAX_MESSAGE_BYTES {
            if self.peek()?.is_none() {
                return Ok(None);
            }
            line.clear();
            ending = self.read_line(&mut line)?;
            if line.starts_with("\u{feff}".as_bytes()) {
                line.drain(..3);
            }
        }
        if header(&line, "content-length").or(header(&line, "content-type")).is_some() {
            return self.body_after_headers(line).map(Some);
        }
        // Indented JSON, which NUL framing allows, runs on to its unindented closing brace.
        if line.trim_ascii() == b"{" {
            while ending == Some(b'\n') && matches!(self.peek()?, Some(b' ' | b'\t' | b'"' | b'}')) {
                let is_last = self.peek()? == Some(b'}');
                ending = self.read_line(&mut line)?.filter(|_| !is_last);
            }
        }
        let length = line.len() - usize::from(line.ends_with(b"\r"));
        Ok(Some(if length > MAX_MESSAGE_BYTES { Frame::TooLarge } else { Frame::Message(line) }))
    }

    fn body_after_headers(&mut self, mut line: Vec<u8>) -> io::Result<Frame> {
        let mut length = None;
        while !line.trim_ascii().is_empty() {
            if let Some(value) = header(&line, "content-length") {
                length = std::str::from_utf8(value).ok().and_then(|value| value.trim().parse::<u64>().ok());
            }
            if matches!(self.peek()?, Some(b'{' | b'[') | None) {
                return Ok(Frame::BadHeader);
            }
            line.clear();
            self.read_line(&mut line)?;
        }
        let Some(length) = length else { return Ok(Frame::BadHeader) };
        if length > MAX_MESSAGE_BYTES as u64 {
            self.to_skip = length;
            return Ok(Frame::TooLarge);
        }
        let mut body = Vec::new();
        (&mut self.input).take(length).read_to_end(&mut body)?;
        Ok(Frame::Message(body))
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.input.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                filled => return filled.map(|bytes| bytes.first().copied()),
            }
        }
    }

    /// Appends up to the next newline or NUL, and returns which it was. Keeps little more than the limit.
    fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<Option<u8>> {
        while self.peek()?.is_some() {
            let available = self.input.fill_buf()?;
            let end = available.iter().position(|byte| matches!(byte, b'\n' | 0));
            let (piece, ending) = end.map_or((available, None), |end| (&available[..end], Some(available[end])));
            let room = (MAX_MESSAGE_BYTES + 8).saturating_sub(line.len());
            line.extend_from_slice(&piece[..piece.len().min(room)]);
            let used = piece.len() + usize::from(ending.is_some());
            self.input.consume(used);
            if ending.is_some() {
                return Ok(ending);
            }
        }
        Ok(None)
    }
}

fn header<'l>(line: &'l [u8], name: &str) -> Option<&'l [u8]> {
    let (found, value) = line.trim_ascii_start().split_at_checked(name.len())?;
    found.eq_ignore_ascii_case(name.as_bytes()).then_some(value)?.trim_ascii_start().strip_prefix(b":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_framing_reads_the_same_however_the_reads_fall() {
        let input = "\u{feff}{\"a\":\"é\"}\r\n\nContent-Length: 8\r\nContent-Type: json\r\n\r\n{\"b\":\n2}content-length:7\n\n{\"c\":3}{\"d\":4}\0{\n \"e\": 5\n}\0{\"f\":6}";
        for read_size in 1..=input.len() {
            let mut frames = Frames::new(io::BufReader::with_capacity(read_size, input.as_bytes()));
            let mut messages = Vec::new();
            while let Some(Frame::Message(bytes)) = frames.read().unwrap() {
                messages.push(serde_json::from_slice::<serde_json::Value>(&bytes).unwrap().to_string());
            }
            assert_eq!(messages.concat(), r#"{"a":"é"}{"b":2}{"c":3}{"d":4}{"e":5}{"f":6}"#, "reads of {read_size}");
        }
    }
}
