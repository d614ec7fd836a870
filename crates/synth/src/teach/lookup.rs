//! Where a question's gold passages are looked up.

use std::collections::HashMap;

use hopscotch_agent::Passage;

/// An index's passages, by id.
#[derive(Default)]
pub struct PassageLookup {
    /// In the index's order.
    pub all: Vec<Passage>,
    places: HashMap<String, usize>,
}

impl PassageLookup {
    /// Of the passages of an index.
    pub fn new(all: Vec<Passage>) -> Self {
        Self { places: all.iter().map(|it| it.id.clone()).zip(0..).collect(), all }
    }

    /// The passage, if the index has one with this id.
    pub fn passage(&self, id: &str) -> Option<Passage> {
        self.places.get(id).map(|&place| self.all[place].clone())
    }
}
