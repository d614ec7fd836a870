//! A pool of threads that spin briefly between jobs. A token is hundreds of jobs of tens of
//! microseconds each, less than it takes to wake a sleeping thread.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::thread::{self, JoinHandle};

const SPINS_BEFORE_YIELDING: u32 = 2_000;
const SPINS_BEFORE_SLEEPING: u32 = 4_000;

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    count: usize,
}

#[derive(Default)]
struct Shared {
    job: AtomicPtr<()>,
    unclaimed: AtomicUsize,
    finished: AtomicUsize,
    panicked: AtomicBool,
    closing: AtomicBool,
}

impl Shared {
    /// Runs one task, if any is left.
    fn help(&self) -> bool {
        let Ok(left) = self.unclaimed.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1))
        else {
            return false;
        };
        // SAFETY: `Pool::run` keeps the job alive until every claimed task is finished.
        let job = unsafe { &*self.job.load(SeqCst).cast::<Job>() };
        if catch_unwind(AssertUnwindSafe(|| (job.task)(job.count - left))).is_err() {
            self.panicked.store(true, SeqCst);
        }
        self.finished.fetch_add(1, SeqCst);
        true
    }

    fn work(&self) {
        let mut spins = 0;
        while !self.closing.load(SeqCst) {
            if self.help() {
                spins = 0;
            } else if spins < SPINS_BEFORE_SLEEPING {
                pause(&mut spins);
            } else {
                thread::park();
                spins = 0;
            }
        }
    }
}

fn pause(spins: &mut u32) {
    *spins = spins.saturating_add(1);
    if *spins < SPINS_BEFORE_YIELDING { std::hint::spin_loop() } else { thread::yield_now() }
}

pub(super) struct Pool {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
    /// One job at a time: the pool is not `Sync`, so tasks cannot reach it either.
    _one_caller: PhantomData<std::cell::Cell<()>>,
}

impl Pool {
    /// Up to `threads`, the caller's included: as many as the platform will start.
    pub fn new(threads: usize) -> Self {
        let shared = Arc::new(Shared::default());
        let spawn = |_| {
            let shared = shared.clone();
            thread::Builder::new().name("hopscotch-cpu".into()).spawn(move || shared.work()).ok()
        };
        let workers = (1..threads).map_while(spawn).collect();
        Self { shared, workers, _one_caller: PhantomData }
    }

    pub fn threads(&self) -> usize {
        self.workers.len() + 1
    }

    /// Runs `task(0..count)`. Tasks are claimed, not dealt, so a descheduled thread delays little.
    pub fn run(&self, count: usize, task: impl Fn(usize) + Sync) {
        if count <= 1 || self.workers.is_empty() {
            return (0..count).for_each(task);
        }
        let job = Job { task: &task, count };
        self.shared.job.store((&raw const job).cast_mut().cast(), SeqCst);
        self.shared.finished.store(0, SeqCst);
        self.shared.unclaimed.store(count, SeqCst);
        self.workers.iter().for_each(|worker| worker.thread().unpark());
        while self.shared.help() {}
        let mut spins = 0;
        while self.shared.finished.load(SeqCst) < count {
            pause(&mut spins);
        }
        assert!(!self.shared.panicked.swap(false, SeqCst), "a CPU kernel panicked");
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.closing.store(true, SeqCst);
        for worker in self.workers.drain(..) {
            worker.thread().unpark();
            // Workers catch their tasks' panics, so there is none to pass on.
            let _ = worker.join();
        }
    }
}

/// A slice that tasks write to at once, each in its own places.
pub(super) struct Disjoint<'a, T> {
    start: *mut T,
    len: usize,
    _borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: `part` hands each element to one thread only.
unsafe impl<T: Send> Sync for Disjoint<'_, T> {}

impl<'a, T> Disjoint<'a, T> {
    pub fn new(slice: &'a mut [T]) -> Self {
        Self { start: slice.as_mut_ptr(), len: slice.len(), _borrow: PhantomData }
    }

    /// # Safety
    /// No other live part may overlap this one.
    #[expect(clippy::mut_from_ref, reason = "the caller promises that parts are disjoint")]
    #[inline(always)]
    pub unsafe fn part(&self, at: usize, len: usize) -> &mut [T] {
        assert!(at + len <= self.len);
        // SAFETY: in bounds by the check, and unaliased by the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(at), len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_of_every_job_runs_once() {
        let pool = Pool::new(3);
        for count in (0..2000).map(|job| job % 9) {
            let runs: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
            pool.run(count, |task| _ = runs[task].fetch_add(1, SeqCst));
            assert!(runs.iter().all(|runs| runs.load(SeqCst) == 1));
        }
    }
}
