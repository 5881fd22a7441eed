//! Work on a thread of its own, which is left behind if it takes too long.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::limits::POLL;
use crate::{Error, ErrorKind, RequestContext, Result, limits};

pub struct SideThread<T> {
    outcome: Result<mpsc::Receiver<Result<T>>>,
    context: RequestContext,
    limit: Duration,
}

impl<T: Send + 'static> SideThread<T> {
    pub fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (context, (sender, receiver)) = (RequestContext::current().within(limits::SOURCE.get()), mpsc::channel());
        let outcome = context.check().and_then(|()| {
            let context = context.clone();
            // Nobody may be waiting any more, which is no error.
            let thread = std::thread::Builder::new().spawn(move || drop(sender.send(context.run(work))));
            thread.map(|_| receiver).map_err(|error| Error::unavailable(format!("cannot start a thread: {error}")))
        });
        Self { outcome, context, limit: limits::SOURCE.get() }
    }

    /// Shortens only the wait. The work keeps its full time limit, so that a slow source is ready for the next call.
    pub fn waiting_at_most(self, limit: Duration) -> Self {
        Self { context: self.context.within(limit), limit, ..self }
    }

    pub fn wait(self) -> Result<T> {
        self.wait_or(ErrorKind::Unavailable)
    }

    /// Fails with `kind` if the work has begun and does not end.
    pub fn wait_or(self, kind: ErrorKind) -> Result<T> {
        let receiver = self.outcome?;
        loop {
            match receiver.recv_timeout(self.context.time_left().min(POLL)) {
                Ok(answer) => return answer,
                Err(RecvTimeoutError::Timeout) if self.context.time_left().is_zero() => {
                    return Err(Error { kind, ..Error::no_answer(self.limit) });
                }
                Err(RecvTimeoutError::Timeout) => self.context.check()?,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::new(kind, Error::internal().message)),
            }
        }
    }
}
