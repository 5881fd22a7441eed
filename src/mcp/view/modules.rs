//! Joins the page's JavaScript modules into one script. A host allows no other than an inline one, and the build must
//! not need Node. The modules keep to named imports, exported declarations, and no circles.

macro_rules! modules {
    ($($path:literal),+ $(,)?) => { &[$(($path, include_str!(concat!("page/", $path)))),+] };
}

const MODULES: &[(&str, &str)] = modules![
    "actions/approvals.js",
    "actions/drafts.js",
    "actions/drag.js",
    "actions/editing.js",
    "actions/loading.js",
    "actions/panels.js",
    "actions/rebasing.js",
    "actions/repeats.js",
    "actions/writes.js",
    "app.js",
    "base/dates.js",
    "base/dom.js",
    "base/host.js",
    "base/items.js",
    "base/lists.js",
    "base/locale.js",
    "base/planned.js",
    "base/state.js",
    "browser.js",
    "chat.js",
    "parts/cards.js",
    "parts/chips.js",
    "parts/controls.js",
    "parts/days.js",
    "parts/details.js",
    "parts/effects.js",
    "parts/fields.js",
    "parts/header.js",
    "parts/history.js",
    "parts/hours.js",
    "parts/item-form.js",
    "parts/lanes.js",
    "parts/panel.js",
    "parts/repeat-fields.js",
    "parts/reports.js",
    "settings/importing.js",
    "settings/preferences.js",
    "settings/saving.js",
    "settings/screen.js",
    "settings/sources.js",
    "words/calendar-words.js",
    "words/form-words.js",
    "words/rules.js",
    "words/settings-words.js",
    "words/times.js",
    "words/words.js",
];

const DECLARATIONS: [&str; 4] = ["async function ", "function ", "const ", "class "];

/// `entry` and all that it imports, each in a scope of its own.
pub fn linked(entry: &str) -> String {
    let mut script = "const modules = {};\n".to_owned();
    link(entry, &mut Vec::new(), &mut script);
    script
}

/// No two modules have the same file name.
fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn link(name: &str, done: &mut Vec<String>, script: &mut String) {
    if done.iter().any(|other| other == name) {
        return;
    }
    done.push(name.to_owned());
    let (_, source) = MODULES.iter().find(|(path, _)| file_name(path) == name).expect("every module is listed");
    let (mut body, mut exports) = (String::new(), Vec::new());
    for line in source.lines() {
        if let Some(declaration) = line.strip_prefix("export ") {
            let named = DECLARATIONS.iter().find_map(|keyword| declaration.strip_prefix(keyword));
            exports.extend(named.and_then(|rest| rest.split([' ', '(']).next()));
            body += declaration;
        } else {
            let line = line.strip_prefix("import {").map_or(line.to_owned(), |rest| format!("const {{{rest}"));
            match line.strip_suffix(".js\";").and_then(|rest| rest.split_once("} from \"")) {
                Some((names, path)) => {
                    let other = format!("{}.js", file_name(path));
                    link(&other, done, script);
                    body += &format!("{names}}} = modules[{other:?}];");
                }
                None => body += &line,
            }
        }
        body.push('\n');
    }
    *script += &format!("modules[{name:?}] = (() => {{\n{body}return {{ {} }};\n}})();\n", exports.join(", "));
}
