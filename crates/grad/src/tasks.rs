//! Independent work, side by side on the CPU. `flex` spreads only matrix products over its threads,
//! so the rest would leave them idle. On a GPU, which is driven from outside any pool, it runs in turn.

use rayon::prelude::*;

/// With fewer, a task would read a matrix for too little work.
const FEWEST_ROWS: usize = 16;

pub(crate) fn both<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if in_pool() { rayon::join(first, second) } else { (first(), second()) }
}

/// The results are in the items' order.
pub(crate) fn each<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Send + Sync,
) -> Vec<U> {
    let items = items.into_iter();
    if in_pool() {
        items.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(work).collect()
    } else {
        items.map(work).collect()
    }
}

/// How many of `rows` one task takes.
pub(crate) fn share(rows: usize) -> usize {
    let threads = if in_pool() { rayon::current_num_threads() } else { 1 };
    rows.div_ceil(threads).max(FEWEST_ROWS)
}

fn in_pool() -> bool {
    rayon::current_thread_index().is_some()
}
