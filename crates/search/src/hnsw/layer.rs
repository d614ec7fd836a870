//! One layer of the graph: some of the rows, each with its neighbours.

use serde::{Deserialize, Serialize};

use crate::memory::large_vec;

/// Marks an unused link, and a row that is not in the layer.
const NONE: u32 = u32::MAX;

/// A layer as a file holds it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredLayer {
    /// Each with how many neighbours it has.
    rows: Vec<(u32, u8)>,
    neighbours: Vec<u32>,
}

impl StoredLayer {
    pub fn push(&mut self, row: u32, neighbours: &[u32]) {
        self.rows.push((row, neighbours.len() as u8));
        self.neighbours.extend_from_slice(neighbours);
    }
}

pub(super) struct Layer {
    /// The most neighbours that a row has.
    pub width: usize,
    /// In the order in which they joined.
    rows: Vec<u32>,
    /// Each row's place among `rows`.
    places: Vec<u32>,
    /// `width` for each of `rows`, the unused last.
    links: Vec<u32>,
}

impl Layer {
    /// The empty layer at `level` of a graph over `count` rows.
    pub fn new(level: usize, count: usize) -> Self {
        let (width, links) =
            if level == 0 { (64, large_vec(64 * count)) } else { (32, Vec::new()) };
        Self { width, rows: Vec::new(), places: vec![NONE; count], links }
    }

    /// `None` if a row comes twice, or a link leads out of the layer.
    pub fn from_stored(level: usize, count: usize, stored: &StoredLayer) -> Option<Self> {
        let mut layer = Self::new(level, count);
        let mut rest = &stored.neighbours[..];
        for &(row, length) in &stored.rows {
            let neighbours = rest.split_off(..usize::from(length))?;
            if *layer.places.get(row as usize)? != NONE || neighbours.len() > layer.width {
                return None;
            }
            layer.set(row, neighbours);
        }
        stored.neighbours.iter().all(|&row| layer.has(row)).then_some(layer)
    }

    pub fn to_stored(&self) -> StoredLayer {
        let mut stored = StoredLayer::default();
        self.rows.iter().for_each(|&row| stored.push(row, self.neighbours(row)));
        stored
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    pub fn has(&self, row: u32) -> bool {
        self.places.get(row as usize).is_some_and(|&place| place != NONE)
    }

    pub fn neighbours(&self, row: u32) -> &[u32] {
        let links = self.links(row);
        &links[..links.iter().position(|&link| link == NONE).unwrap_or(self.width)]
    }

    /// Where its neighbours lie in memory.
    pub fn links(&self, row: u32) -> &[u32] {
        &self.links[self.places[row as usize] as usize * self.width..][..self.width]
    }

    /// Gives `row` these neighbours, and adds it if it is new.
    pub fn set(&mut self, row: u32, neighbours: &[u32]) {
        if !self.has(row) {
            self.places[row as usize] = self.rows.len() as u32;
            self.rows.push(row);
            self.links.resize(self.rows.len() * self.width, NONE);
        }
        let start = self.places[row as usize] as usize * self.width;
        let (used, unused) = self.links[start..][..self.width].split_at_mut(neighbours.len());
        used.copy_from_slice(neighbours);
        unused.fill(NONE);
    }
}
