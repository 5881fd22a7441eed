//! However the reads fall, a stream is cut into the same frames.
#![no_main]

use std::io::BufReader;

use calendar_mcp_server::framing::{Frame, Frames};

fn frames(bytes: &[u8], read_size: usize) -> Vec<Frame> {
    let mut frames = Frames::new(BufReader::with_capacity(read_size, bytes));
    std::iter::from_fn(|| frames.read().unwrap()).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = frames(bytes, bytes.len() + 1);
    assert!(whole.len() <= bytes.len());
    assert_eq!(whole, frames(bytes, 1));
    assert_eq!(whole, frames(bytes, 7));
});
