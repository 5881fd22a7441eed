//! HTML wrapped in RTF [MS-OXRTFEX].
//!
//! Markup is there twice: as HTML in `\htmltag` groups, and as RTF between `\htmlrtf` and `\htmlrtf0`. How the one is
//! turned into the other is not specified, so that part is unconfirmed.

use crate::Sample;
use crate::rtf::escaped;

const HEAD: &str = r#"{\rtf1\ansi\ansicpg1252\fromhtml1 \fbidis \deff0{\fonttbl
{\f0\fswiss\fcharset0 Arial;}
{\f1\fmodern Courier New;}
{\f2\fnil\fcharset2 Symbol;}
{\f3\fmodern\fcharset0 Courier New;}
{\f4\fswiss\fcharset0 Calibri;}
{\f5\fmodern\fcharset128 MS Gothic;}}
{\colortbl\red0\green0\blue0;\red5\green99\blue193;\red255\green0\blue0;}
\uc1\pard\plain\deftab360 \f0\fs24
{\*\htmltag19 <html>}
{\*\htmltag34 <head>}
{\*\htmltag161 <meta http-equiv="Content-Type" content="text/html; charset=utf-8">}
"#;

/// Its rules for links are there whether or not the text has any.
const WORD_HEAD: &str = r#"{\*\htmltag161 <meta name=Generator content="Microsoft Word 15 (filtered medium)">}
{\*\htmltag241 <style>}
{\*\htmltag241 <!--\par p.MsoNormal, li.MsoNormal, div.MsoNormal\par \tab \{margin:0in;\par \tab font-size:11.0pt;\par
\tab font-family:"Calibri",sans-serif;\}\par a:link, span.MsoHyperlink\par \tab \{color:#0563C1;\par
\tab text-decoration:underline;\}\par span.EmailStyle17\par \tab \{mso-style-type:personal-compose;\par
\tab color:windowtext;\par \tab font-weight:normal;\}\par div.WordSection1\par \tab \{page:WordSection1;\}\par -->}
{\*\htmltag249 </style>}
{\*\htmltag241 <!--[if gte mso 9]><xml>\par <o:shapedefaults v:ext="edit" spidmax="1026" />\par </xml><![endif]-->}
"#;

/// The rule for quotes has a colour and a border, and nothing uses it.
const EXCHANGE_HEAD: &str = r#"{\*\htmltag161 <meta name="Generator" content="Microsoft Exchange Server">}
{\*\htmltag241 <!-- converted from text -->}
{\*\htmltag241 <style>}{\*\htmltag241 <!-- .EmailQuote \{ margin-left: 1pt; border-left: #800000 2px solid; \} -->}
{\*\htmltag249 </style>}
"#;

const WEB_HEAD: &str = r#"{\*\htmltag241 <style type="text/css" style="display:none;">}
{\*\htmltag241 P \{margin-top:0;margin-bottom:0;\}}{\*\htmltag249 </style>}
"#;

const WEB_LINE: &str =
    r#"div class="elementToProof" style="font-family: Calibri, sans-serif; font-size: 12pt; color: rgb(0, 0, 0);""#;

const BREAK: &str = "{\\*\\htmltag116 <br>}\\htmlrtf \\line\n\\htmlrtf0 ";
const PICTURE: &str = r#"{\*\htmltag84 <img width=60 height=60 src="cid:image001.png@01DC0000.00000000">}"#;

// The numbers of opening tags. Readers are to ignore them.
const PARAGRAPH: u8 = 64;
const INLINE: u8 = 84;
const BLOCK: u8 = 96;
const FONT: u8 = 148;

/// `tag` comes with its attributes, and `words` say the same in RTF.
fn element(number: u8, tag: &str, words: &str, content: &str) -> String {
    let (name, closing) = (tag.split(' ').next().unwrap_or(tag), number + 8);
    let start = format!(r"{{\*\htmltag{number} <{tag}>}}\htmlrtf {{{words}\htmlrtf0 ");
    format!("{start}{content}\n{{\\*\\htmltag{closing} </{name}>}}\\htmlrtf }}\\htmlrtf0 ")
}

fn rtf_only(words: &str) -> String {
    format!(r"\htmlrtf {words}\htmlrtf0 ")
}

/// A character reference counts as a tag.
fn text(line: &str) -> String {
    let reference = |name, rtf| format!(r"{{\*\htmltag84 &{name};}}{}", rtf_only(rtf));
    let letter = |letter| match letter {
        '&' => reference("amp", "&"),
        '<' => reference("lt", "<"),
        '>' => reference("gt", ">"),
        '\u{A0}' => reference("nbsp", r"\'a0"),
        _ => escaped(&String::from(letter)),
    };
    line.chars().map(letter).collect()
}

fn document(head: &str, body_attributes: &str, content: &str) -> String {
    let body = format!("{{\\*\\htmltag41 </head>}}\n{{\\*\\htmltag50 <body{body_attributes}>}}");
    [HEAD, head, &body, &rtf_only(r"\lang1033 "), content, "\n{\\*\\htmltag58 </body>}\n{\\*\\htmltag27 </html>}}"]
        .concat()
}

pub fn from_exchange(lines: &[&str]) -> String {
    let lines = lines.iter().map(|line| text(line)).collect::<Vec<_>>().join(BREAK);
    let block = element(BLOCK, r#"div class="PlainText""#, "", &lines);
    let span = element(INLINE, r#"span style="font-size:11pt;""#, "", &block);
    document(EXCHANGE_HEAD, "", &element(FONT, r#"font size="2""#, r"\fs20 ", &span))
}

pub fn from_web(lines: &[&str]) -> String {
    let block = |line: &&str| element(BLOCK, WEB_LINE, r"\f4 \cf0 ", &(text(line) + &rtf_only(r"\par")));
    document(WEB_HEAD, r#" dir="ltr""#, &lines.iter().map(block).collect::<String>())
}

fn paragraph(tag: &str, words: &str, content: &str) -> String {
    let end = r"{\*\htmltag244 <o:p>}{\*\htmltag252 </o:p>}";
    element(PARAGRAPH, tag, words, &[content, end, &rtf_only(r"\par")].concat())
}

fn normal(content: &str) -> String {
    paragraph("p class=MsoNormal", r"\f4 ", content)
}

fn link(text: &str) -> String {
    let field = rtf_only(r#"{\field{\*\fldinst{HYPERLINK "https://example.org/plan"}}{\fldrslt\cf1\ul "#);
    [r#"{\*\htmltag84 <a href="https://example.org/plan">}"#, &field, text, &rtf_only("}}"), r"{\*\htmltag92 </a>}"]
        .concat()
}

pub fn from_word(lines: &[&str], sample: Sample) -> String {
    let stressed = |tag, words| normal(&format!("Be {}", element(INLINE, tag, words, "on time")));
    let last = match sample {
        Sample::Nothing => String::new(),
        Sample::OtherScript => {
            normal(&element(INLINE, r#"span lang=JA style='font-family:"MS Gothic"'"#, r"\f5 ", &text("東京")))
        }
        Sample::BareAddress => normal(&link("https://example.org/plan")),
        Sample::Bold => stressed("b", r"\b "),
        Sample::Link => normal(&link("The plan")),
        // Only the HTML tells of a table or a picture.
        Sample::Table => {
            let cells = ["Room", "12"].map(|cell| element(BLOCK, "td valign=top", "", &normal(cell))).concat();
            element(BLOCK, "table class=MsoTableGrid border=1", "", &element(BLOCK, "tr", "", &cells))
        }
        Sample::Picture => normal(PICTURE),
        Sample::Colour => stressed("span style='color:red'", r"\cf2 "),
        Sample::List => {
            let item = |item| paragraph("li class=MsoListParagraph", r"\li360\fi-360 {\f2 \'b7}\tab ", item);
            element(BLOCK, "ul type=disc", "", &["Bread", "Milk"].map(item).concat())
        }
    };
    let own: String = lines.iter().map(|line| normal(&text(if line.is_empty() { "\u{A0}" } else { line }))).collect();
    let section = element(BLOCK, "div class=WordSection1", "", &(own + &last));
    document(WORD_HEAD, r##" lang=EN-US link="#0563C1" vlink="#954F72" style='word-wrap:break-word'"##, &section)
}
