//! Sending. `Send` only queues, and an Outlook without a window exits with our last reference, mail or no mail.

use std::time::{Duration, Instant};

use model::{Result, limits};

use super::automation::Object;

const OUTBOX_FOLDER: i32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Outbox {
    application: Object,
    session: Object,
    /// One deadline for all the waiting in a job, since older mail may be stuck in the Outbox for good.
    deadline: Instant,
}

impl Outbox {
    pub fn new(application: &Object, session: &Object) -> Self {
        Self { application: application.clone(), session: session.clone(), deadline: Instant::now() + LONGEST_WAIT }
    }

    /// Once the mail is queued nothing fails, since that would take back a change that people will hear of.
    pub fn send(&self, message: &Object) -> Result<()> {
        message.run("Send")?;
        if !self.flush().unwrap_or(false) {
            tracing::warn!("mail is waiting in Outlook's Outbox, and leaves when Outlook is next open and online");
        }
        Ok(())
    }

    /// Whether the mail has left, or an open Outlook will send it. Items are only counted, since opening one stops it
    /// from being sent.
    fn flush(&self) -> Result<bool> {
        if self.session.flag("Offline")? {
            return Ok(false);
        }
        if self.application.object("Explorers")?.number("Count")? > 0 {
            return Ok(true);
        }
        self.session.call("SendAndReceive", &[false.into()])?;
        let folder = self.session.object_with("GetDefaultFolder", &[OUTBOX_FOLDER.into()])?;
        while folder.object("Items")?.number("Count")? > 0 {
            if Instant::now() > self.deadline {
                return Ok(false);
            }
            std::thread::sleep(limits::POLL);
        }
        Ok(true)
    }
}
