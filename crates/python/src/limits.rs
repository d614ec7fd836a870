//! What a program may use, and the count of what it has.

use std::cell::Cell;
use std::fmt::Display;

use crate::error::{Result, refusal};

/// The bytes counted for one value. Fixed, so that a program stops at the same place on every platform.
pub(crate) const VALUE_BYTES: u64 = 24;
/// Reading this much text is one step.
const BYTES_A_STEP: u64 = 16;

/// What a program may use. Start from `Limits::default()`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The length of the program.
    pub source_bytes: usize,
    /// Blocks, brackets and prefix operators inside one another, in the program's text.
    pub nesting: usize,
    /// Statements and expressions evaluated, and elements visited by built-in operations.
    pub steps: u64,
    /// All the values that it makes, whether or not it still holds them.
    pub memory_bytes: u64,
    /// Calls, statements, expressions and values inside one another, as it runs. This and `nesting` bound the
    /// host's stack: the defaults need less than 512 KiB in an optimised build.
    pub depth: usize,
    /// The size of an integer.
    pub integer_bits: u64,
    /// What it prints, and separately `str(ans)`.
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_bytes: 64 << 10,
            nesting: 50,
            steps: 5_000_000,
            memory_bytes: 64 << 20,
            depth: 600,
            integer_bits: 16_384,
            output_bytes: 64 << 10,
        }
    }
}

/// Stops a program whose use is past a limit. The message has the limit between its two parts.
#[inline]
pub(crate) fn within<T: PartialOrd + Display>(
    used: T,
    limit: T,
    [excess, unit]: [&str; 2],
) -> Result<()> {
    if used > limit { Err(refusal!(Limit, "{excess} {limit} {unit}")) } else { Ok(()) }
}

impl Limits {
    pub(crate) fn check_integer(&self, bits: u64) -> Result<()> {
        within(bits, self.integer_bits, ["it needs an integer of more than", "bits"])
    }
}

/// Counts a run's use against its limits. Work that can far exceed the size of its inputs is paid for first.
#[derive(Default)]
pub(crate) struct Meter {
    pub limits: Limits,
    steps: Cell<u64>,
    bytes: Cell<u64>,
    depth: Cell<usize>,
}

impl Meter {
    pub fn new(limits: &Limits) -> Self {
        Self { limits: limits.clone(), ..Self::default() }
    }

    pub fn step(&self, count: u64) -> Result<()> {
        self.steps.set(self.steps.get().saturating_add(count));
        within(self.steps.get(), self.limits.steps, ["it took more than", "steps"])
    }

    /// Pays for one pass over a text.
    pub fn scan(&self, text: &str) -> Result<()> {
        self.step(text.len() as u64 / BYTES_A_STEP)
    }

    pub fn allocate(&self, bytes: u64) -> Result<()> {
        self.bytes.set(self.bytes.get().saturating_add(bytes));
        within(self.bytes.get(), self.limits.memory_bytes, ["it used more than", "bytes of memory"])
    }

    pub fn allocate_values(&self, count: usize) -> Result<()> {
        self.allocate(count as u64 * VALUE_BYTES)
    }

    pub fn free_values(&self, count: usize) {
        self.bytes.set(self.bytes.get().saturating_sub(count as u64 * VALUE_BYTES));
    }

    /// Appends to a text, and pays for it.
    pub fn push(&self, text: &mut String, more: &str) -> Result<()> {
        self.allocate(more.len() as u64)?;
        text.push_str(more);
        Ok(())
    }

    pub fn check_integer(&self, bits: u64) -> Result<()> {
        self.limits.check_integer(bits)
    }

    pub fn check_output(&self, bytes: usize) -> Result<()> {
        within(bytes, self.limits.output_bytes, ["its output is longer than", "bytes"])
    }

    /// Takes a step and goes a level down. Every recursion passes here. A limit ends the run, so only a
    /// success needs its `leave`.
    pub fn enter(&self) -> Result<()> {
        self.depth.set(self.depth.get() + 1);
        let words = ["its calls or values are more than", "levels deep"];
        within(self.depth.get(), self.limits.depth, words)?;
        self.step(1)
    }

    pub fn leave(&self) {
        self.depth.set(self.depth.get() - 1);
    }

    /// Does some work a level down.
    pub fn nested<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.enter()?;
        let result = work();
        self.leave();
        result
    }
}
