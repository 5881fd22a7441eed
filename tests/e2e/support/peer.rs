//! The Python processes behind the accounts. Tests take turns with them, since one takes longer to start than a test runs.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

static IDLE: Mutex<Vec<(&str, Child)>> = Mutex::new(Vec::new());

/// An empty server, which one test has to itself until this is dropped.
pub struct Peer {
    pub url: String,
    kind: &'static str,
    process: Option<Child>,
}

/// `None` if the process has ended.
fn next_line(process: &mut Child) -> Option<String> {
    writeln!(process.stdin.as_mut()?).ok()?;
    BufReader::new(process.stdout.as_mut()?).lines().next()?.ok()
}

impl Peer {
    pub fn new(python: &Path, kind: &'static str) -> Self {
        let idle = IDLE.lock().unwrap().extract_if(.., |(own, _)| *own == kind).next();
        let start = || {
            let mut command = Command::new(python);
            command.args(["-m", "stand_ins", kind]).env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/tests"));
            command.env("TZ", "America/New_York").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
        };
        let mut process = idle.map_or_else(start, |(_, process)| process);
        Self { url: next_line(&mut process).expect("the server starts"), kind, process: Some(process) }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let mut process = self.process.take().unwrap();
        match next_line(&mut process) {
            Some(_) => IDLE.lock().unwrap().push((self.kind, process)),
            None => assert!(std::thread::panicking(), "the server has seen a request that its description forbids"),
        }
    }
}
