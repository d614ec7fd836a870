//! A ragged batch: runs of tokens from several sequences, and where their keys are cached.
//! `shared/batch.wgsl` has the same structs.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::backend::Backend;

/// Tokens in a page of the KV cache, and at most in a [`Tile`].
pub(crate) const PAGE: usize = 16;
/// Sequences in one batch, at most.
pub(crate) const MAX_SEQUENCES: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Token {
    pub id: u32,
    pub position: u32,
    /// `page * PAGE + place in the page`.
    pub slot: u32,
}

/// Consecutive tokens of one sequence, which attention takes together.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Tile {
    pub first: u32,
    pub count: u32,
    /// Keys that the first token sees. In a causal batch, each next token sees one more.
    pub visible: u32,
    /// Where the sequence's page list starts.
    pub pages: u32,
}

pub(crate) struct Batch {
    pub tokens: Vec<Token>,
    /// Those of one token come first.
    tiles: Vec<Tile>,
    pages: Vec<u32>,
    causal: bool,
}

impl Batch {
    pub fn new(causal: bool) -> Self {
        Self { tokens: Vec::new(), tiles: Vec::new(), pages: Vec::new(), causal }
    }

    /// Adds `ids` from position `start` of a sequence whose keys lie in `pages`.
    pub fn push(&mut self, ids: &[u32], start: usize, pages: &[u32]) {
        for offset in (0..ids.len()).step_by(PAGE) {
            let tile = Tile {
                first: (self.tokens.len() + offset) as u32,
                count: PAGE.min(ids.len() - offset) as u32,
                visible: (start + if self.causal { offset + 1 } else { ids.len() }) as u32,
                pages: self.pages.len() as u32,
            };
            self.tiles.insert(if tile.count == 1 { 0 } else { self.tiles.len() }, tile);
        }
        self.tokens.extend(ids.iter().zip(start..).map(|(&id, position)| Token {
            id,
            position: position as u32,
            slot: pages[position / PAGE] * PAGE as u32 + (position % PAGE) as u32,
        }));
        self.pages.extend(pages);
    }
}

/// A [`Batch`] in a back end's buffers, which are made once and refilled.
pub(crate) struct DeviceBatch<B: Backend> {
    pub tokens: B::Buffer,
    pub tiles: B::Buffer,
    pub pages: B::Buffer,
    pub token_count: usize,
    pub tile_count: usize,
    /// Leading tiles of one token.
    pub lone_tiles: usize,
    /// The most keys that any of those sees.
    pub lone_keys: usize,
    /// Pairs of a query and a key, at most.
    pub pairs: u64,
    pub causal: bool,
}

impl<B: Backend> DeviceBatch<B> {
    pub fn new(backend: &B, max_tokens: usize, context: usize) -> Result<Self> {
        Ok(Self {
            tokens: backend.zeros(max_tokens * size_of::<Token>() / 4)?,
            tiles: backend.zeros((max_tokens / PAGE + MAX_SEQUENCES) * size_of::<Tile>() / 4)?,
            pages: backend.zeros(context.div_ceil(PAGE) * MAX_SEQUENCES)?,
            token_count: 0,
            tile_count: 0,
            lone_tiles: 0,
            lone_keys: 0,
            pairs: 0,
            causal: true,
        })
    }

    pub fn fill(&mut self, backend: &B, batch: &Batch) {
        backend.write(&mut self.tokens, &batch.tokens);
        backend.write(&mut self.tiles, &batch.tiles);
        backend.write(&mut self.pages, &batch.pages);
        let lone = batch.tiles.iter().take_while(|tile| tile.count == 1);
        self.token_count = batch.tokens.len();
        self.tile_count = batch.tiles.len();
        self.lone_tiles = lone.clone().count();
        self.lone_keys = lone.map(|tile| tile.visible as usize).max().unwrap_or(0);
        let pairs = |tile: &Tile| u64::from(tile.count) * u64::from(tile.visible + tile.count);
        self.pairs = batch.tiles.iter().map(pairs).sum();
        self.causal = batch.causal;
    }
}
