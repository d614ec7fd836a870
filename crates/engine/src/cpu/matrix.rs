//! Weights interleaved for the CPU kernels, so that one load feeds a lane of each of several rows.

use bytemuck::{Pod, Zeroable};
use half::f16;

use crate::Result;
use crate::weights::{BLOCK, Layout, Weights, zeroed};

/// Rows interleaved in a quantised panel.
pub(super) const PANEL: usize = 8;
/// One column of an f16 panel's 16 rows. The KV cache is made of these too.
pub(super) type HalfColumn = [[f16; 8]; 2];

const CACHE_LINE: usize = 64;

/// Zeroed words that start on a cache line, and whose pages are not touched until used.
pub(crate) struct Aligned {
    words: Vec<u32>,
    range: std::ops::Range<usize>,
}

impl Aligned {
    pub fn zeros(len: usize) -> Result<Self> {
        let words: Vec<u32> = zeroed(len.saturating_add(CACHE_LINE / 4))?;
        let start = words.as_ptr().addr().wrapping_neg() % CACHE_LINE / 4;
        Ok(Self { words, range: start..start + len })
    }

    /// As many whole `T` as fit.
    #[inline(always)]
    pub fn view<T: Pod>(&self) -> &[T] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.words[self.range.clone()]);
        bytemuck::cast_slice(&bytes[..bytes.len() / size_of::<T>() * size_of::<T>()])
    }

    #[inline(always)]
    pub fn view_mut<T: Pod>(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words[self.range.clone()]);
        let whole = bytes.len() / size_of::<T>() * size_of::<T>();
        bytemuck::cast_slice_mut(&mut bytes[..whole])
    }
}

pub(crate) struct Matrix {
    pub(super) layout: Layout,
    pub(super) rows: usize,
    pub(super) cols: usize,
    /// `[panel, block]` of `Nibbles` or `Bytes`, or `[panel of 16 rows, column]` of [`HalfColumn`].
    pub(super) quants: Aligned,
    /// `[panel, block, scale then any offset]`.
    pub(super) scales: Vec<[f16; PANEL]>,
}

/// Rewrites row-major `from` as `[panel, column, row of the panel]`, in units of `N` bytes.
fn interleave<const N: usize>(from: &[u8], to: &mut [u8], rows: usize, panel_rows: usize) {
    let (from, to) = (from.as_chunks::<N>().0, to.as_chunks_mut::<N>().0);
    if from.is_empty() {
        return;
    }
    let cols = from.len() / rows;
    let panels = from.chunks_exact(panel_rows * cols).zip(to.chunks_exact_mut(panel_rows * cols));
    for (from, to) in panels {
        for (row, units) in from.chunks_exact(cols).enumerate() {
            for (column, unit) in to.chunks_exact_mut(panel_rows).zip(units) {
                column[row] = *unit;
            }
        }
    }
}

impl Matrix {
    pub(super) fn new(weights: &Weights) -> Result<Self> {
        let Weights { layout, rows, cols, .. } = *weights;
        let mut quants = Aligned::zeros(weights.quants.len() / 4)?;
        match layout {
            Layout::F16 => interleave::<2>(&weights.quants, quants.view_mut(), rows, 16),
            _ => interleave::<4>(&weights.quants, quants.view_mut(), rows, PANEL),
        }
        let mut scales = vec![Zeroable::zeroed(); weights.scales.len() / PANEL];
        let from = bytemuck::cast_slice(&weights.scales);
        interleave::<2>(from, bytemuck::cast_slice_mut(&mut scales), rows, PANEL);
        Ok(Self { layout, rows, cols, quants, scales })
    }

    /// One row's weights, for an embedding lookup.
    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let (bytes, halves) = (self.quants.view::<u8>(), self.quants.view::<f16>());
        let lane = row % PANEL;
        (0..self.cols).map(move |col| {
            let (block, i) = (row / PANEL * (self.cols / BLOCK) + col / BLOCK, col % BLOCK);
            let byte = |i: usize| {
                bytes[block * PANEL * self.layout.quant_bytes() + i / 4 * 32 + lane * 4 + i % 4]
            };
            let nibble = || f32::from(byte(i % 16) >> (i / 16 * 4) & 15);
            let scale = |at: usize| self.scales[at][lane].to_f32();
            match self.layout {
                Layout::Q4 => scale(block) * (nibble() - 8.0),
                Layout::Q4Offset => scale(2 * block) * nibble() + scale(2 * block + 1),
                Layout::Q8 => scale(block) * f32::from(byte(i) as i8),
                _ => halves[(row / 16 * self.cols + col) * 16 + row % 16].to_f32(),
            }
        })
    }
}
