//! Data parallelism: processes that each differentiate a shard of one batch.

use std::cell::Cell;
use std::rc::Rc;

/// How the processes talk, such as MPI. Every rank makes the same calls in the same order, from
/// the thread that trains, and each call returns once all have made it.
pub trait Collectives {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// How many processes there are.
    fn world_size(&self) -> usize;

    /// Every rank's bytes, in the ranks' order.
    fn all_gather(&self, own: &[u8]) -> Vec<Vec<u8>>;

    /// Replaces each value by its sum over the ranks.
    fn all_reduce(&self, values: &mut [f32]);
}

/// The processes that train together. The default is this one alone.
#[derive(Clone, Default)]
pub struct ProcessGroup {
    ranks: Option<Rc<dyn Collectives>>,
    /// Set while the main process does something that the others skip.
    is_apart: Rc<Cell<bool>>,
}

impl ProcessGroup {
    /// All of `ranks`.
    pub fn new(ranks: Rc<dyn Collectives>) -> Self {
        Self { ranks: Some(ranks).filter(|ranks| ranks.world_size() > 1), ..Self::default() }
    }

    /// Whether this is the main process, rank 0.
    pub fn is_main(&self) -> bool {
        self.rank() == 0
    }

    /// How many processes there are.
    pub fn world_size(&self) -> usize {
        self.ranks().map_or(1, Collectives::world_size)
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.ranks().map_or(0, Collectives::rank)
    }

    fn ranks(&self) -> Option<&dyn Collectives> {
        self.ranks.as_deref().filter(|_| !self.is_apart.get())
    }

    /// Every rank's bytes, in the ranks' order.
    pub fn all_gather(&self, own: Vec<u8>) -> Vec<Vec<u8>> {
        match self.ranks() {
            Some(ranks) => ranks.all_gather(&own),
            None => vec![own],
        }
    }

    /// Replaces each value by its sum over the ranks.
    pub fn all_reduce(&self, values: &mut [f32]) {
        if let Some(ranks) = self.ranks() {
            ranks.all_reduce(values);
        }
    }

    /// This rank's run of `items`, of about equal `cost`. Neighbours stay together, since they
    /// often share a prefix.
    pub fn shard<'a, T>(&self, items: &'a [T], cost: impl Fn(&T) -> usize) -> &'a [T] {
        let costs: Vec<usize> = items.iter().map(|item| cost(item).max(1)).collect();
        let (total, mut before) = (costs.iter().sum::<usize>(), 0);
        let owner = |cost: &usize| {
            let middle = before + cost / 2;
            before += cost;
            middle * self.world_size() / total
        };
        let owners: Vec<usize> = costs.iter().map(owner).collect();
        let start_of = |rank| owners.partition_point(|&owner| owner < rank);
        &items[start_of(self.rank())..start_of(self.rank() + 1)]
    }

    /// The main process does `work` as if alone. The others get the default.
    pub fn on_main<T: Default, E>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if !self.is_main() {
            return Ok(T::default());
        }
        let was_apart = self.is_apart.replace(true);
        let result = work();
        self.is_apart.set(was_apart);
        result
    }
}
