//! Blocking requests on a few threads, so that several are in flight while episodes await them.

use std::sync::{Arc, Mutex, mpsc};

use anyhow::{Context, Result};
use futures::channel::oneshot;

use super::chat::Request;
use super::completion::Completion;
use super::fleet::Fleet;

type Job = (Request, oneshot::Sender<Result<Completion>>);

/// Its threads end when it is dropped.
pub struct Pool {
    jobs: mpsc::Sender<Job>,
}

impl Pool {
    pub fn new(fleet: Arc<Fleet>) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let shared = Arc::new((fleet, Mutex::new(queue)));
        for _ in 0..shared.0.capacity() {
            let shared = Arc::clone(&shared);
            let thread = std::thread::Builder::new().spawn(move || work(&shared.0, &shared.1));
            thread.context("cannot start a thread; lower HOPSCOTCH_API_CONCURRENCY")?;
        }
        Ok(Self { jobs })
    }

    /// Dropping the future cancels the request, unless it has been sent.
    pub async fn send(&self, request: Request) -> Result<Completion> {
        let (sender, receiver) = oneshot::channel();
        // A job that no thread can take is dropped, which the receiver reports.
        _ = self.jobs.send((request, sender));
        receiver.await.context("the threads that call the server have stopped")?
    }
}

fn work(fleet: &Fleet, queue: &Mutex<mpsc::Receiver<Job>>) {
    let next = || queue.lock().ok()?.recv().ok();
    while let Some((request, sender)) = next() {
        if let Some(result) = fleet.complete(&request, || !sender.is_canceled()) {
            _ = sender.send(result);
        }
    }
}
