//! Where a driver runs. EventKit's objects and Outlook's may only be used on the thread that made them.

use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use model::limits::Limit;
use model::{Error, ErrorKind, RequestContext, Result};

use super::Driver;
use crate::lock;

/// After this the driver is told to rest.
const IDLE: Duration = Duration::from_secs(60);

type Job = Box<dyn FnOnce(&mut dyn Driver) + Send>;
pub type Factory = std::sync::Arc<dyn Fn() -> Box<dyn Driver> + Send + Sync>;

pub struct Worker {
    factory: Factory,
    /// The driver's thread starts with the first job, and again if it has died.
    jobs: Mutex<Option<mpsc::Sender<Job>>>,
    /// Whether the driver has a thread of its own. If not, each job makes a new driver.
    has_thread: bool,
}

impl Worker {
    pub fn new(factory: Factory, has_thread: bool) -> Self {
        Self { factory, jobs: Mutex::new(None), has_thread }
    }

    /// For a driver without a thread of its own.
    pub fn driver(&self) -> Box<dyn Driver> {
        (self.factory)()
    }

    /// Fails with `kind` if `job` is not done within `limit`. One that has not begun by then never does.
    pub fn run<T: Send + 'static>(
        &self,
        limit: Limit,
        kind: ErrorKind,
        job: impl FnOnce(&mut dyn Driver) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_unprepared(limit, kind, |driver| driver.begin().and_then(|()| job(driver)))
    }

    /// As [`run`](Self::run), without [`Driver::begin`].
    pub fn run_unprepared<T: Send + 'static>(
        &self,
        limit: Limit,
        kind: ErrorKind,
        job: impl FnOnce(&mut dyn Driver) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if !self.has_thread {
            // Each request has its own limit, and a write of many requests must not be cut short between two.
            let context = if kind == ErrorKind::OutcomeUnknown {
                RequestContext::current()
            } else {
                RequestContext::current().within(model::limits::SOURCE.get())
            };
            return context.run(|| job(&mut *self.driver()));
        }
        let limit = limit.get();
        let (deadline, (sender, receiver)) = (Instant::now() + limit, mpsc::channel());
        // A read stops at its deadline, and so frees the thread. A write goes on to its end, from a fresh look.
        let context = match kind {
            ErrorKind::OutcomeUnknown => RequestContext::current().shielded().renewed(),
            _ => RequestContext::current().within(limit),
        };
        self.submit(Box::new(move |driver| {
            if Instant::now() < deadline {
                // The caller may have given up.
                drop(sender.send(context.run(|| job(driver))));
            }
        }))?;
        receiver.recv_timeout(limit).unwrap_or_else(|_| {
            let late = format!(
                "the calendar app gave no answer in {} s. Close any dialog that it shows, and try again",
                limit.as_secs()
            );
            Err(Error::new(
                kind,
                if Instant::now() < deadline {
                    "an internal error stopped the call; please report this"
                } else {
                    &late
                },
            ))
        })
    }

    fn submit(&self, job: Job) -> Result<()> {
        let mut jobs = lock(&self.jobs);
        let job = match jobs.as_ref() {
            None => job,
            Some(running) => match running.send(job) {
                Ok(()) => return Ok(()),
                Err(mpsc::SendError(job)) => job,
            },
        };
        let ((sender, receiver), factory) = (mpsc::channel::<Job>(), self.factory.clone());
        let serve = move || {
            let mut driver = factory();
            job(&mut *driver);
            loop {
                match receiver.recv_timeout(IDLE) {
                    Ok(job) => job(&mut *driver),
                    Err(mpsc::RecvTimeoutError::Timeout) => driver.rest(),
                    Err(mpsc::RecvTimeoutError::Disconnected) => break,
                }
            }
        };
        std::thread::Builder::new()
            .spawn(serve)
            .map_err(|error| Error::unavailable(format!("cannot start a thread: {error}")))?;
        *jobs = Some(sender);
        Ok(())
    }
}
