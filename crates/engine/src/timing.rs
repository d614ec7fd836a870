//! Adding up each kernel's time, on request.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Instant;

use serde::Serialize;

/// The time that one kernel took, over all its calls on one shape of matrix.
#[derive(Clone, Debug, Default, Serialize)]
pub struct KernelTime {
    /// The kernel, and its matrix's rows and columns if it has one.
    pub name: String,
    /// How often it ran.
    pub calls: u64,
    /// In all.
    pub seconds: f64,
}

/// Off until started.
#[derive(Default)]
pub(crate) struct Timings(RefCell<Option<BTreeMap<String, KernelTime>>>);

/// Adds the time until it is dropped.
pub(crate) struct Watch<'a> {
    timings: &'a Timings,
    name: String,
    start: Instant,
}

impl Timings {
    pub fn start(&self) {
        self.0.replace(Some(BTreeMap::new()));
    }

    /// Longest first.
    pub fn stop(&self) -> Vec<KernelTime> {
        let mut times: Vec<_> = self.0.take().unwrap_or_default().into_values().collect();
        times.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        times
    }

    pub fn add(&self, name: &str, seconds: f64) {
        if let Some(times) = self.0.borrow_mut().as_mut() {
            let blank = || KernelTime { name: name.into(), ..Default::default() };
            let time = times.entry(name.into()).or_insert_with(blank);
            time.calls += 1;
            time.seconds += seconds;
        }
    }

    pub fn watch(&self, name: impl FnOnce() -> String) -> Option<Watch<'_>> {
        self.0.borrow().as_ref().map(|_| Watch {
            timings: self,
            name: name(),
            start: Instant::now(),
        })
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.timings.add(&self.name, self.start.elapsed().as_secs_f64());
    }
}
