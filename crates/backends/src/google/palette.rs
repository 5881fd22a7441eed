//! Google's eleven event colours, which an event names by their ids.

use model::Color;

const GOOGLE: [(&str, [u8; 3]); 11] = [
    ("1", [0x79, 0x86, 0xcb]),
    ("2", [0x33, 0xb6, 0x79]),
    ("3", [0x8e, 0x24, 0xaa]),
    ("4", [0xe6, 0x7c, 0x73]),
    ("5", [0xf6, 0xbf, 0x26]),
    ("6", [0xf4, 0x51, 0x1e]),
    ("7", [0x03, 0x9b, 0xe5]),
    ("8", [0x61, 0x61, 0x61]),
    ("9", [0x3f, 0x51, 0xb5]),
    ("10", [0x0b, 0x80, 0x43]),
    ("11", [0xd5, 0x00, 0x00]),
];

pub fn id_of(color: &Color) -> &'static str {
    color.nearest(&GOOGLE).unwrap_or_default()
}

pub fn color_of(id: &str) -> Option<String> {
    let (_, [red, green, blue]) = GOOGLE.into_iter().find(|(known, _)| *known == id)?;
    Some(format!("#{red:02x}{green:02x}{blue:02x}"))
}
