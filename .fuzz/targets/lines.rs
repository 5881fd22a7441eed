//! Any bytes print as they were read, can be listed, and stay readable after an edit.
#![no_main]

use ical::edit::{Editor, Target};
use model::{Context, Patch, Scope, SeriesKey, Window};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(document) = ical::Document::parse(bytes) else { return };
    assert_eq!(document.to_bytes(), bytes);
    let Ok(contents) = ical::read(&bytes.into(), &[]) else { return };
    let context = Context { now: jiff::Timestamp::UNIX_EPOCH, zone: model::zone::parse("Europe/Berlin").unwrap() };
    let window = Window::of_days(jiff::civil::date(2026, 10, 19), 14, context.zone.clone());
    for series in contents.series.iter().take(3) {
        let Some(instance) = series.instances(&window, 10).0.pop() else { continue };
        assert!(window.overlaps(&instance.event(&"".into(), &context.zone).occurrence.times));
        let target = Target { key: &series.key, slot: instance.slot(), scope: Scope::This };
        let patch = Patch { title: Some("edited".to_owned()), ..Patch::default() };
        let editor = Editor { context: &context, me: &[], settings: &[] };
        let Ok(edited) = editor.update(&bytes.into(), target, &patch, &SeriesKey("spare".into())) else { continue };
        let after = ical::read(&edited.document.unwrap(), &[]).unwrap();
        assert_eq!(after.series.len(), contents.series.len());
        let series = after.series.iter().find(|other| other.key == series.key).unwrap();
        assert_eq!(series.instance(edited.slot).unwrap().occurrence(&"".into(), &context.zone).summary.title, "edited");
    }
});
