//! Work that runs off the drawing thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ecsir_engine::store::Damage;

/// At most one job of a kind runs: a newer one cancels the older, whose results are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Loading, verifying and passes.
    Build,
    Save,
    Search,
    Rank,
    Source,
    Catalog,
    Summary,
    Sizes,
    History,
    Liveness,
}

impl Kind {
    /// The kinds that fill the timeline's [`Answers`](crate::answers::Answers).
    pub const ANSWERING: [Self; 5] = [Self::Sizes, Self::History, Self::Liveness, Self::Catalog, Self::Summary];
}

/// What a job sends back: a change to the state `S`.
type Update<S> = Box<dyn FnOnce(&mut S) + Send>;

enum Message<S> {
    Update(Update<S>),
    Finished(Result<(), String>),
}

#[derive(Default)]
struct Status {
    cancelled: AtomicBool,
    progress: Mutex<String>,
}

/// A job's line to the drawing thread.
pub struct Link<S> {
    status: Arc<Status>,
    sender: Sender<(Arc<Status>, Message<S>)>,
}

impl<S> Link<S> {
    pub fn is_cancelled(&self) -> bool {
        self.status.cancelled.load(Ordering::Relaxed)
    }

    pub fn progress(&self, text: String) {
        *self.status.progress.lock().unwrap_or_else(PoisonError::into_inner) = text;
    }

    pub fn update(&self, update: impl FnOnce(&mut S) + Send + 'static) {
        self.send(Message::Update(Box::new(update)));
    }

    fn send(&self, message: Message<S>) {
        // Nobody listens once the explorer has closed.
        let _ = self.sender.send((self.status.clone(), message));
    }
}

pub enum Report<S> {
    Update(Update<S>),
    Finished(Kind, Result<(), String>),
}

pub struct Jobs<S> {
    running: Vec<(Kind, Instant, Arc<Status>)>,
    sender: Sender<(Arc<Status>, Message<S>)>,
    receiver: Receiver<(Arc<Status>, Message<S>)>,
}

impl<S> Default for Jobs<S> {
    fn default() -> Self {
        let (sender, receiver) = channel();
        Self { running: Vec::new(), sender, receiver }
    }
}

impl<S> Drop for Jobs<S> {
    fn drop(&mut self) {
        self.running.iter().for_each(|job| job.2.cancelled.store(true, Ordering::Relaxed));
    }
}

impl<S: 'static> Jobs<S> {
    pub fn start(&mut self, kind: Kind, work: impl FnOnce(&Link<S>) -> Result<(), String> + Send + 'static) {
        const STACK: usize = 8 << 20;
        self.cancel(kind);
        let status = Arc::<Status>::default();
        self.running.push((kind, Instant::now(), status.clone()));
        let link = Link { status: status.clone(), sender: self.sender.clone() };
        let started = std::thread::Builder::new().stack_size(STACK).spawn(move || {
            let outcome = match catch_unwind(AssertUnwindSafe(|| Damage::catch(|| work(&link)))) {
                Ok(Ok(outcome)) => outcome,
                Ok(Err(damage)) => Err(damage.0),
                Err(panic) => {
                    let message = panic.downcast_ref::<String>().map(String::as_str);
                    Err(format!("internal error: {}", message.or(panic.downcast_ref().copied()).unwrap_or("a panic")))
                }
            };
            link.send(Message::Finished(outcome));
        });
        if let Err(error) = started {
            let _ = self.sender.send((status, Message::Finished(Err(format!("cannot start a thread: {error}")))));
        }
    }

    /// Whether there was such a job.
    pub fn cancel(&mut self, kind: Kind) -> bool {
        let job = self.running.extract_if(.., |job| job.0 == kind).next();
        job.inspect(|job| job.2.cancelled.store(true, Ordering::Relaxed)).is_some()
    }

    pub fn is_running(&self, kind: Kind) -> bool {
        self.running.iter().any(|job| job.0 == kind)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// What a job of this kind says that it is doing, and for how long it has run.
    pub fn progress(&self, kind: Kind) -> Option<(String, Duration)> {
        let (_, start, status) = self.running.iter().find(|job| job.0 == kind)?;
        Some((status.progress.lock().unwrap_or_else(PoisonError::into_inner).clone(), start.elapsed()))
    }

    /// The next report of a job that still counts, waiting at most `patience` for each message.
    pub fn next(&mut self, patience: Duration) -> Option<Report<S>> {
        loop {
            let (status, message) = self.receiver.recv_timeout(patience).ok()?;
            let Some(place) = self.running.iter().position(|job| Arc::ptr_eq(&job.2, &status)) else { continue };
            return Some(match message {
                Message::Update(update) => Report::Update(update),
                Message::Finished(outcome) => Report::Finished(self.running.remove(place).0, outcome),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_job_silences_the_older() {
        let (mut jobs, mut seen) = (Jobs::<Vec<u8>>::default(), Vec::new());
        for number in [1, 2] {
            jobs.start(Kind::Search, move |link| {
                link.update(move |seen| seen.push(number));
                Ok(())
            });
        }
        while !jobs.is_idle() {
            if let Some(Report::Update(update)) = jobs.next(Duration::from_secs(1)) {
                update(&mut seen);
            }
        }
        assert_eq!(seen, [2]);
    }
}
