//! Embeds the usage strings that macOS wants before it asks for calendar access. A bare binary has no bundle for them.

fn main() {
    let plist = "packaging/macos/Info.plist";
    println!("cargo::rerun-if-changed={plist}");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") {
        let path = format!("{}/{plist}", env!("CARGO_MANIFEST_DIR"));
        // One by one, since -Wl would split a path at its commas.
        for argument in ["-sectcreate", "__TEXT", "__info_plist", &path] {
            println!("cargo::rustc-link-arg-bins=-Xlinker\ncargo::rustc-link-arg-bins={argument}");
        }
    }
}
