//! WebDAV's XML: the requests that we send, and the multistatus that comes back.

use model::{Error, Restyle, Result, Window};
use roxmltree::{Document, Node};
use url::Url;

use super::refusal;
use crate::net::{Client, Request, Response, address};

const NAMESPACES: &str = r#"xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav""#;
pub const COLOR: &str = r#"<calendar-color xmlns="http://apple.com/ns/ical/"/>"#;
pub const CTAG: &str = r#"<getctag xmlns="http://calendarserver.org/ns/"/>"#;
pub const TAGS: &str = r#"<getctag xmlns="http://calendarserver.org/ns/"/><d:sync-token/>"#;
pub const ETAG: &str = "<d:getetag/>";
pub const ETAG_AND_DATA: &str = "<d:getetag/><c:calendar-data/>";

fn request(method: &'static str, url: &Url, root: &str, inner: &str) -> Request {
    let body = format!(r#"<?xml version="1.0" encoding="utf-8"?><{root} {NAMESPACES}>{inner}</{root}>"#);
    Request::new(method, url.clone()).body("application/xml; charset=utf-8", body)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn propfind(url: &Url, depth: u8, properties: &str) -> Request {
    request("PROPFIND", url, "d:propfind", &format!("<d:prop>{properties}</d:prop>")).header("Depth", depth.to_string())
}

/// Asks for `plain` and `extras`, then for `plain` alone if the server rejects the extra namespaces with a 400.
pub fn ask(client: &Client, url: &Url, depth: u8, plain: &str, extras: &str) -> Result<Response> {
    let response = client.send(&propfind(url, depth, &format!("{plain}{extras}")))?;
    if response.status == 400 && !extras.is_empty() { client.send(&propfind(url, depth, plain)) } else { Ok(response) }
}

/// Whole documents are asked for, since servers expand series unreliably.
pub fn query(calendar: &Url, component: &str, properties: &str, days: Option<&Window>) -> Request {
    let stamp = |at: jiff::Timestamp| at.strftime("%Y%m%dT%H%M%SZ").to_string();
    let range =
        days.map(|days| format!(r#"<c:time-range start="{}" end="{}"/>"#, stamp(days.start()), stamp(days.end())));
    let filter = format!(
        r#"<c:comp-filter name="VCALENDAR"><c:comp-filter name="{component}">{}</c:comp-filter></c:comp-filter>"#,
        range.unwrap_or_default()
    );
    let inner = format!("<d:prop>{properties}</d:prop><c:filter>{filter}</c:filter>");
    request("REPORT", calendar, "c:calendar-query", &inner).header("Depth", "1")
}

pub fn multiget(calendar: &Url, documents: &[Url]) -> Request {
    let hrefs: String = documents.iter().map(|url| format!("<d:href>{}</d:href>", escape(url.path()))).collect();
    request("REPORT", calendar, "c:calendar-multiget", &format!("<d:prop>{ETAG_AND_DATA}</d:prop>{hrefs}"))
        .header("Depth", "1")
}

pub fn changes_since(calendar: &Url, token: &str, properties: &str) -> Request {
    let inner = format!(
        "<d:sync-token>{}</d:sync-token><d:sync-level>1</d:sync-level><d:prop>{properties}</d:prop>",
        escape(token)
    );
    request("REPORT", calendar, "d:sync-collection", &inner).header("Depth", "0")
}

/// That of a report of changes.
pub fn sync_token(response: &Response) -> Option<String> {
    let document = Document::parse(std::str::from_utf8(&response.body).ok()?.trim_start()).ok()?;
    Some(text(children(document.root_element(), "sync-token").next()?).trim().to_owned()).filter(|it| !it.is_empty())
}

pub fn make_calendar(url: &Url, name: &str, is_task_list: bool) -> Request {
    let tasks = r#"<c:supported-calendar-component-set><c:comp name="VTODO"/></c:supported-calendar-component-set>"#;
    let (name, kinds) = (escape(name), if is_task_list { tasks } else { "" });
    let inner = format!("<d:set><d:prop><d:displayname>{name}</d:displayname>{kinds}</d:prop></d:set>");
    request("MKCALENDAR", url, "c:mkcalendar", &inner)
}

pub fn restyle(url: &Url, Restyle { name, color }: &Restyle, with_opacity: bool) -> Request {
    let opacity = if with_opacity { "FF" } else { "" };
    let set = |property: String| format!("<d:set><d:prop>{property}</d:prop></d:set>");
    let name = name.as_ref().map(|name| set(format!("<d:displayname>{}</d:displayname>", escape(name))));
    let color = color.as_ref().map(|color| match color {
        Some(color) => set(COLOR.replace("/>", &format!(">{}{opacity}</calendar-color>", color.hex()))),
        None => format!("<d:remove><d:prop>{COLOR}</d:prop></d:remove>"),
    });
    request("PROPPATCH", url, "d:propertyupdate", &name.into_iter().chain(color).collect::<String>())
}

pub fn list_last(calendar: &Url) -> Request {
    let order = r#"<calendar-order xmlns="http://apple.com/ns/ical/">1000</calendar-order>"#;
    request("PROPPATCH", calendar, "d:propertyupdate", &format!("<d:set><d:prop>{order}</d:prop></d:set>"))
}

pub fn search_principals(url: &Url, property: &str, name: &str, wanted: &str) -> Request {
    let search = format!("<d:prop>{property}</d:prop><d:match>{}</d:match>", escape(name));
    let inner = format!(
        "<d:property-search>{search}</d:property-search><d:prop>{wanted}</d:prop><d:apply-to-principal-collection-set/>"
    );
    request("REPORT", url, "d:principal-property-search", &inner).header("Depth", "0")
}

/// The first failing status inside a multistatus, which itself succeeds even if every property was refused.
pub fn first_refusal(response: &Response) -> Option<u16> {
    let document = Document::parse(std::str::from_utf8(&response.body).ok()?.trim_start()).ok()?;
    document.descendants().filter_map(status).find(|code| *code >= 300)
}

/// What an outbox says for one recipient.
pub struct ScheduleAnswer {
    pub recipient: String,
    pub status: String,
    pub data: String,
}

pub fn schedule_answers(response: &Response) -> Result<Vec<ScheduleAnswer>> {
    if !response.is_success() {
        return Err(refusal::of_a_read(response));
    }
    let document = std::str::from_utf8(&response.body).ok().and_then(|text| Document::parse(text.trim_start()).ok());
    let document = document.ok_or_else(|| Error::unavailable("the server's answer cannot be read"))?;
    let answer = |node| {
        let all_text = |name| {
            let parts = children(node, name).flat_map(|part| part.descendants()).filter(Node::is_text);
            parts.filter_map(|part| part.text()).collect::<String>().trim().to_owned()
        };
        ScheduleAnswer {
            recipient: all_text("recipient"),
            status: all_text("request-status"),
            data: all_text("calendar-data"),
        }
    };
    Ok(children(document.root_element(), "response").map(answer).collect())
}

/// One WebDAV property. Namespaces are ignored, since the properties that we ask for all have different local names.
#[derive(Default)]
pub struct Property {
    name: String,
    pub text: String,
    /// The names of the elements inside, and the `name` of each `comp`.
    pub words: Vec<String>,
    pub hrefs: Vec<String>,
}

pub struct Resource {
    pub url: Url,
    pub is_missing: bool,
    /// A status which says that the server failed on it, or on some of its properties.
    pub failure: Option<u16>,
    /// Only those that the server has.
    properties: Vec<Property>,
}

impl Resource {
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.property(name).map(|property| property.text.trim()).filter(|text| !text.is_empty())
    }

    /// `None` if the property is absent or empty.
    pub fn has_word(&self, name: &str, words: &[&str]) -> Option<bool> {
        let present = &self.property(name).filter(|property| !property.words.is_empty())?.words;
        Some(present.iter().any(|word| words.iter().any(|wanted| word.eq_ignore_ascii_case(wanted))))
    }

    pub fn links(&self, name: &str) -> Vec<Url> {
        self.property(name)
            .iter()
            .flat_map(|property| &property.hrefs)
            .filter_map(|href| self.url.join(href).ok())
            .collect()
    }

    /// What changes whenever anything in a collection does.
    pub fn tag(&self) -> Option<String> {
        self.text("getctag").or(self.text("sync-token")).map(str::to_owned)
    }

    pub fn is_at(&self, url: &Url) -> bool {
        path_of(&self.url) == path_of(url)
    }

    pub fn name(&self) -> String {
        address::decode(self.url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default())
    }
}

/// The decoded path without a trailing slash, so that URLs compare equal however a server encodes them.
pub fn path_of(url: &Url) -> String {
    address::decode(url.path().trim_end_matches('/'))
}

fn children<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn text(node: Node<'_, '_>) -> String {
    node.children().filter(Node::is_text).filter_map(|child| child.text()).collect()
}

fn status(node: Node<'_, '_>) -> Option<u16> {
    text(children(node, "status").next()?).split_whitespace().nth(1)?.parse().ok()
}

fn property(node: Node<'_, '_>) -> Property {
    let inner = || node.descendants().skip(1).filter(Node::is_element);
    Property {
        name: node.tag_name().name().to_owned(),
        text: text(node),
        words: inner()
            .map(|element| element.attribute("name").unwrap_or(element.tag_name().name()).to_owned())
            .collect(),
        hrefs: inner()
            .filter(|element| element.tag_name().name() == "href")
            .map(|href| text(href).trim().to_owned())
            .collect(),
    }
}

/// Fails for anything but a complete multistatus.
pub fn resources(response: &Response) -> Result<Vec<Resource>> {
    if !response.is_success() {
        return Err(refusal::of_a_read(response));
    }
    let unreadable = || response.instead_of("CalDAV's XML");
    let document = std::str::from_utf8(&response.body).ok().and_then(|text| Document::parse(text.trim_start()).ok());
    let document = document
        .filter(|document| document.root_element().tag_name().name() == "multistatus")
        .ok_or_else(unreadable)?;
    let mut resources = Vec::new();
    for node in children(document.root_element(), "response") {
        if status(node) == Some(507) {
            return Err(Error::unavailable("the server sent only part of its answer, because of a size limit"));
        }
        for href in children(node, "href") {
            let found = children(node, "propstat").filter(|group| status(*group).is_none_or(|code| code < 300));
            let properties = found.flat_map(|group| children(group, "prop")).flat_map(|list| list.children());
            resources.push(Resource {
                url: response.url.join(text(href).trim()).map_err(|_| unreadable())?,
                is_missing: matches!(status(node), Some(404 | 410)),
                failure: children(node, "propstat")
                    .chain([node])
                    .filter_map(status)
                    .find(|code| *code >= 500 || *code == 429),
                properties: properties.filter(Node::is_element).map(property).collect(),
            });
        }
    }
    Ok(resources)
}

/// The answer to a PROPFIND, which has to describe at least what it was sent to.
pub fn described(response: &Response) -> Result<Vec<Resource>> {
    match resources(response)? {
        found if found.iter().all(|resource| resource.is_missing) => Err(response.instead_of("what was asked for")),
        found => match &found[..] {
            [Resource { failure: Some(status), .. }] => Err(refusal::of_one_resource(*status)),
            _ => Ok(found),
        },
    }
}
