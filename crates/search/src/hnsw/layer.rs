//! One layer of the graph: some of the rows, each with its neighbours.

/// Marks an unused link, and a row that is not in the layer.
const NONE: u32 = u32::MAX;

/// A layer as a file holds it: each row, with its neighbours.
pub(crate) type StoredLayer = Vec<(u32, Vec<u32>)>;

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
        let width = if level == 0 { 64 } else { 32 };
        Self { width, rows: Vec::new(), places: vec![NONE; count], links: Vec::new() }
    }

    /// `None` if a row comes twice, or a link leads out of the layer.
    pub fn from_stored(level: usize, count: usize, stored: &StoredLayer) -> Option<Self> {
        let mut layer = Self::new(level, count);
        for (row, neighbours) in stored {
            if *layer.places.get(*row as usize)? != NONE || neighbours.len() > layer.width {
                return None;
            }
            layer.set(*row, neighbours);
        }
        stored.iter().flat_map(|(_, links)| links).all(|&row| layer.has(row)).then_some(layer)
    }

    pub fn to_stored(&self) -> StoredLayer {
        self.rows.iter().map(|&row| (row, self.neighbours(row).to_vec())).collect()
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
