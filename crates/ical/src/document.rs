//! A document as a tree of content lines. Printing an unedited tree gives back its bytes, whatever they were.

use std::ops::Range;

use model::{Error, Result};

use crate::lenient::lines::Continuation;
use crate::line::{Line, Property};

/// How deep components may nest.
pub const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug)]
pub enum Node<'a> {
    Line(Line<'a>),
    Component(Box<Component<'a>>),
}

#[derive(Clone, Debug)]
pub struct Component<'a> {
    /// In upper case.
    pub name: String,
    /// Where it stood in the parsed bytes. The start identifies it while the tree is edited.
    pub span: Range<usize>,
    begin: Line<'a>,
    pub children: Vec<Node<'a>>,
    end: Option<Line<'a>>,
}

#[derive(Clone, Debug)]
pub struct Document<'a> {
    root: Component<'a>,
}

impl<'a> Document<'a> {
    /// Fails only past [`MAX_DEPTH`]. Stray lines are kept as they are, and missing END lines are noted.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_keeping(bytes, |_| true)
    }

    /// Finds the VEVENTs but leaves them without lines, for a large file's to be parsed one at a time by their spans.
    pub(crate) fn skim(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_keeping(bytes, |component| component.name != "VEVENT")
    }

    fn parse_keeping(bytes: &'a [u8], keeps_lines: impl Fn(&Component<'_>) -> bool) -> Result<Self> {
        let mut open = vec![Component::begun(String::new(), Line::first_of(b""), 0)];
        let mut offset = 0;
        while offset < bytes.len() {
            let line = Line::first_of(&bytes[offset..]);
            let next = offset + line.raw().len();
            let component_name = |line: &Line<'_>| line.property().value().trim().to_ascii_uppercase();
            match &*line.name() {
                b"BEGIN" => {
                    let name = component_name(&line);
                    // These never nest, so a second one means that the first lost its END.
                    let is_entry = |name: &str| matches!(name, "VEVENT" | "VTODO" | "VJOURNAL" | "VTIMEZONE");
                    let displaced = |other: &Component<'_>| {
                        (is_entry(&name) && is_entry(&other.name)) || (name == "VCALENDAR" && !other.name.is_empty())
                    };
                    if let Some(depth) = open.iter().position(displaced) {
                        close(&mut open, depth, offset);
                    }
                    if open.len() > MAX_DEPTH {
                        return Err(Error::invalid(format!("components are nested more than {MAX_DEPTH} deep")));
                    }
                    open.push(Component::begun(name, line.clone(), offset));
                }
                b"END" => {
                    let name = component_name(&line);
                    match open.iter().rposition(|component| component.name == name).filter(|depth| *depth > 0) {
                        Some(depth) => {
                            close(&mut open, depth + 1, offset);
                            open[depth].end = Some(line.clone());
                            close(&mut open, depth, next);
                        }
                        None => innermost(&mut open).children.push(Node::Line(line.clone())),
                    }
                }
                _ if keeps_lines(innermost(&mut open)) => innermost(&mut open).children.push(Node::Line(line.clone())),
                _ => {}
            }
            offset = next;
        }
        close(&mut open, 1, offset);
        Ok(Self { root: open.swap_remove(0) })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.root.to_bytes()
    }

    /// The component that begins at `span` in the bytes that a document was parsed from.
    pub(crate) fn component_at(bytes: &'a [u8], span: Range<usize>) -> Option<Component<'a>> {
        match Self::parse(&bytes[span.clone()]).ok()?.root.children.into_iter().next()? {
            Node::Component(component) => Some(Component { span, ..*component }),
            Node::Line(_) => None,
        }
    }

    /// Holds the VCALENDARs, and anything that stands outside one.
    pub(crate) fn root(&self) -> &Component<'a> {
        &self.root
    }

    /// Everything that can hold events: the root, for files without a wrapper, then each VCALENDAR.
    pub(crate) fn containers(&self) -> impl Iterator<Item = &Component<'a>> {
        std::iter::once(&self.root).chain(self.root.components("VCALENDAR"))
    }

    pub(crate) fn for_each_container(&mut self, mut change: impl FnMut(&mut Component<'a>)) {
        change(&mut self.root);
        self.root.components_mut("VCALENDAR").for_each(change);
    }
}

fn innermost<'s, 'a>(open: &'s mut [Component<'a>]) -> &'s mut Component<'a> {
    open.last_mut().expect("the root stays open")
}

/// Closes components at `offset` until `depth` of them remain open.
fn close(open: &mut Vec<Component<'_>>, depth: usize, offset: usize) {
    while open.len() > depth {
        let mut closed = open.pop().expect("longer than depth");
        closed.span.end = offset;
        innermost(open).children.push(Node::Component(Box::new(closed)));
    }
}

impl<'a> Component<'a> {
    fn begun(name: String, begin: Line<'a>, offset: usize) -> Self {
        Self { name, span: offset..offset, begin, children: Vec::new(), end: None }
    }

    pub fn new(name: &str, newline: &str) -> Self {
        let end = Some(Line::new(&format!("END:{name}"), newline));
        Self { end, ..Self::begun(name.to_owned(), Line::new(&format!("BEGIN:{name}"), newline), usize::MAX) }
    }

    pub fn is_complete(&self) -> bool {
        self.end.is_some() && self.all_components().all(Component::is_complete)
    }

    /// For a VCALENDAR: whether it is the attachment of a mail that calls its events off.
    pub fn is_cancellation(&self) -> bool {
        self.text("METHOD").trim().eq_ignore_ascii_case("CANCEL")
    }

    pub fn newline(&self) -> &'static str {
        self.begin.newline()
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line<'a>> {
        self.children.iter().filter_map(|node| match node {
            Node::Line(line) => Some(line),
            Node::Component(_) => None,
        })
    }

    pub fn all_components(&self) -> impl Iterator<Item = &Component<'a>> {
        self.children.iter().filter_map(|node| match node {
            Node::Component(component) => Some(&**component),
            Node::Line(_) => None,
        })
    }

    pub fn components(&self, name: &str) -> impl Iterator<Item = &Component<'a>> {
        self.all_components().filter(move |component| component.name == name)
    }

    pub fn components_mut(&mut self, name: &str) -> impl Iterator<Item = &mut Component<'a>> {
        self.children.iter_mut().filter_map(move |node| match node {
            Node::Component(component) if component.name == name => Some(&mut **component),
            _ => None,
        })
    }

    pub fn properties(&self, name: &str) -> impl Iterator<Item = Property<'_>> {
        self.lines().filter(move |line| line.is(name)).map(Line::property)
    }

    pub fn property(&self, name: &str) -> Option<Property<'_>> {
        self.properties(name).next()
    }

    /// The first such property as TEXT; empty if there is none.
    pub fn text(&self, name: &str) -> String {
        self.property(name).map(|property| property.text()).unwrap_or_default()
    }

    /// Adds an unfolded line after the last property.
    pub fn add(&mut self, text: &str) {
        let at = self.children.iter().position(|node| matches!(node, Node::Component(_)));
        self.children.insert(at.unwrap_or(self.children.len()), Node::Line(Line::new(text, self.newline())));
    }

    /// Makes `text` the only line called `name`, in the place of the first.
    pub fn set(&mut self, name: &str, text: &str) {
        let mut replacement = Some(vec![text.to_owned()]);
        self.rewrite(name, |_| Some(replacement.take().unwrap_or_default()));
        if replacement.is_some() {
            self.add(text);
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.rewrite(name, |_| Some(Vec::new()));
    }

    /// Replaces each line called `name` by the unfolded lines that `replace` gives. `None` keeps its bytes.
    pub fn rewrite(&mut self, name: &str, mut replace: impl FnMut(&Property<'_>) -> Option<Vec<String>>) {
        let newline = self.newline();
        for node in std::mem::take(&mut self.children) {
            let replacement = match &node {
                Node::Line(line) if line.is(name) => replace(&line.property())
                    .filter(|texts| !matches!(&texts[..], [same] if *line.unfolded() == *same.as_bytes())),
                _ => None,
            };
            match replacement {
                Some(texts) => self.children.extend(texts.iter().map(|text| Node::Line(Line::new(text, newline)))),
                None => self.children.push(node),
            }
        }
    }

    /// At the end, but before any components there that lack their END and would swallow it.
    pub fn push(&mut self, component: Component<'a>) {
        let unclosed =
            self.children.iter().rev().take_while(|node| matches!(node, Node::Component(last) if last.end.is_none()));
        self.children.insert(self.children.len() - unclosed.count(), Node::Component(Box::new(component)));
    }

    /// Inserts `component` before the first event or task.
    pub fn insert_before_entries(&mut self, component: Component<'a>) {
        let at = self
            .children
            .iter()
            .position(|node| matches!(node, Node::Component(other) if matches!(&*other.name, "VEVENT" | "VTODO")));
        self.children.insert(at.unwrap_or(self.children.len()), Node::Component(Box::new(component)));
    }

    /// Takes out the lines that `is_meant` picks.
    pub fn take_lines(&mut self, mut is_meant: impl FnMut(&Line<'a>) -> bool) -> Vec<Node<'a>> {
        self.children.extract_if(.., |node| matches!(node, Node::Line(line) if is_meant(line))).collect()
    }

    /// A line that is no property would be read as more of any text that an edit has brought next to it. Such lines go
    /// behind `anchor` instead.
    pub fn part_strays_from_text(&mut self, anchor: &str) {
        let mut previous = None::<Continuation>;
        let strays = self.take_lines(|line| {
            let text = line.unfolded();
            let is_stray = previous.is_some_and(|previous| previous.is_more_prose(&text));
            if !is_stray && !text.trim_ascii().is_empty() {
                previous = Some(Continuation::of(&text));
            }
            is_stray
        });
        let behind = self.children.iter().position(|node| matches!(node, Node::Line(line) if line.is(anchor)));
        let at = behind.map_or(0, |anchor| anchor + 1);
        self.children.splice(at..at, strays);
    }

    pub fn retain_components(&mut self, mut keep: impl FnMut(&Component<'a>) -> bool) {
        self.children.retain(|node| match node {
            Node::Component(component) => keep(component),
            Node::Line(_) => true,
        });
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        // Growing step by step would take twice the memory of a large document. One line may still need its end.
        let mut out = Vec::with_capacity(self.printed_size() + "\r\n".len());
        self.print(&mut out);
        out
    }

    fn printed_size(&self) -> usize {
        let own = self.lines().chain([&self.begin]).chain(&self.end).map(|line| line.raw().len());
        own.chain(self.all_components().map(Component::printed_size)).sum()
    }

    pub fn print(&self, out: &mut Vec<u8>) {
        let put = |line: &Line<'_>, out: &mut Vec<u8>| {
            // A file's last line may lack its line end, and an edit can put another after it.
            if !line.raw().is_empty() && !matches!(out.last(), None | Some(b'\r' | b'\n')) {
                out.extend_from_slice(self.newline().as_bytes());
            }
            out.extend_from_slice(line.raw());
        };
        put(&self.begin, out);
        for node in &self.children {
            match node {
                Node::Line(line) => put(line, out),
                Node::Component(component) => component.print(out),
            }
        }
        if let Some(end) = &self.end {
            put(end, out);
        }
    }

    /// Its meaning as text: without folding, order, and the stamps that every save renews.
    pub fn canonical(&self) -> String {
        let is_stamp = |line: &Line<'_>| {
            matches!(&*line.name(), b"DTSTAMP" | b"LAST-MODIFIED" | b"SEQUENCE") || crate::line::is_version(line)
        };
        // The server writes SCHEDULE-STATUS and removes SCHEDULE-FORCE-SEND by itself, so neither counts as content.
        let is_about_delivery = |parameter: &str| {
            [";SCHEDULE-STATUS=", ";SCHEDULE-FORCE-SEND="].iter().any(|name| parameter.starts_with(name))
        };
        let lines = self.lines().filter(|line| !is_stamp(line) && !line.unfolded().is_empty()).map(|line| {
            let property = line.property();
            let mut parameters: Vec<_> = property
                .parameters()
                .map(|(name, value)| format!(";{}={}", name.to_ascii_uppercase(), value.trim_matches('"')))
                .filter(|parameter| parameter != ";VALUE=DATE-TIME" && !is_about_delivery(parameter))
                .collect();
            parameters.sort();
            let value = match &*line.name() {
                b"RRULE" => {
                    property.value().parse::<model::Rule>().map_or_else(|_| property.text(), |rule| rule.to_string())
                }
                b"" => String::from_utf8_lossy(&line.unfolded()).into_owned(),
                _ => property.text(),
            };
            format!("{}{}:{value:?}", String::from_utf8_lossy(&line.name()), parameters.concat())
        });
        let mut entries: Vec<_> = lines.chain(self.all_components().map(Component::canonical)).collect();
        entries.sort();
        format!("{}{{{}}}", self.name, entries.join("\n"))
    }
}
