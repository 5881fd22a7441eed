//! What the crates below the binary must not know.

use crate::support::*;

#[test]
fn no_lower_crate_names_a_tool() {
    let home = Home::new();
    let names: Vec<_> = column(&home.serve().tools(), "name").into_iter().filter(|name| name.contains('_')).collect();
    let sources = home.files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/crates"));
    assert!(sources.len() > 100 && names.len() > 15);
    for (path, source) in sources {
        // Functions may share a tool's name, so only what stands between quotes counts.
        let quoted: String =
            String::from_utf8_lossy(&source).split('"').skip(1).step_by(2).collect::<Vec<_>>().join(" ");
        let named = names
            .iter()
            .find(|name| quoted.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == *name));
        assert_eq!(named, None, "{path}");
    }
}
