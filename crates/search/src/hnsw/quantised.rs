//! Vectors at a byte a value, for the thousands of rough distances that a walk through the graph takes.

use half::slice::HalfFloatSliceExt;

use crate::Vectors;
use crate::memory::large_vec;

/// The largest value. A difference then fits a byte, and two squared differences fit 16 bits.
const LIMIT: f32 = 63.0;
/// Values further than this many standard deviations from the mean are clipped.
const SPREAD: f32 = 4.5;
/// Adding this leaves a rounded value in the lowest bits, which unlike a cast compiles to SIMD.
const ROUNDER: f32 = (3 << 22) as f32;
/// The mean and the deviation are taken from about this many rows.
const SAMPLE: usize = 1024;

/// A cache line of values. A row is padded with zeros to a whole number of them.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Line([i8; 64]);

/// Every row, less the mean row and rounded. An embedder's vectors crowd around their mean, so
/// taking it away saves precision, and it changes no distance.
pub(crate) struct Int8Vectors {
    mean: Vec<f32>,
    scale: f32,
    lines: Vec<Line>,
}

impl Int8Vectors {
    pub fn new(vectors: &Vectors) -> Self {
        let rows = || vectors.values().chunks_exact(vectors.width());
        let sample: Vec<Vec<f32>> =
            rows().step_by(vectors.rows() / SAMPLE + 1).map(|row| row.to_f32_vec()).collect();
        let mean: Vec<f32> = (0..vectors.width())
            .map(|column| sample.iter().map(|row| row[column]).sum::<f32>() / sample.len() as f32)
            .collect();
        let squares = sample.iter().flat_map(|row| row.iter().zip(&mean));
        let squares: f64 = squares.map(|(value, mean)| f64::from(value - mean).powi(2)).sum();
        let deviation = (squares / (sample.len() * mean.len()) as f64).sqrt() as f32;

        let scale = LIMIT / (SPREAD * deviation).max(1e-6);
        let mut int8 = Self { mean, scale, lines: Vec::new() };
        let mut lines = large_vec(vectors.rows() * int8.lines_in_row());
        let mut widened = vec![0.0; vectors.width()];
        for row in rows() {
            row.convert_to_f32_slice(&mut widened);
            lines.extend(int8.quantise(&widened));
        }
        int8.lines = lines;
        int8
    }

    /// A unit vector, rounded as the rows are.
    pub fn quantise(&self, vector: &[f32]) -> impl Iterator<Item = Line> {
        let line = |(values, means): (&[f32], &[f32])| {
            let mut line = [0; 64];
            for ((byte, value), mean) in line.iter_mut().zip(values).zip(means) {
                let scaled = ((value - mean) * self.scale).clamp(-LIMIT, LIMIT);
                *byte = (scaled + ROUNDER).to_bits() as i8;
            }
            Line(line)
        };
        vector.chunks(64).zip(self.mean.chunks(64)).map(line)
    }

    pub fn rows(&self) -> usize {
        self.lines.len() / self.lines_in_row()
    }

    pub fn row(&self, row: u32) -> &[Line] {
        &self.lines[row as usize * self.lines_in_row()..][..self.lines_in_row()]
    }

    fn lines_in_row(&self) -> usize {
        self.mean.len().div_ceil(64)
    }
}

/// The squared distance between two rows' codes.
pub(crate) fn distance(a: &[Line], b: &[Line]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { distance_avx2(a, b) };
    }
    distance_portable(a, b)
}

fn distance_portable(a: &[Line], b: &[Line]) -> i32 {
    let line = |(a, b): (&Line, &Line)| -> i32 {
        a.0.iter().zip(&b.0).map(|(a, b)| i32::from(a.wrapping_sub(*b)).pow(2)).sum()
    };
    a.iter().zip(b).map(line).sum()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn distance_avx2(a: &[Line], b: &[Line]) -> i32 {
    use std::arch::x86_64::*;

    let mut sums = _mm256_setzero_si256();
    for (a, b) in a.iter().zip(b) {
        let [a, b]: [[__m256i; 2]; 2] = bytemuck::cast([a.0, b.0]);
        for (a, b) in a.into_iter().zip(b) {
            let gaps = _mm256_abs_epi8(_mm256_sub_epi8(a, b));
            let squares = _mm256_maddubs_epi16(gaps, gaps);
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(squares, _mm256_set1_epi16(1)));
        }
    }
    bytemuck::cast::<_, [i32; 8]>(sums).iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vectorised_distance_equals_the_plain_one_even_at_the_limits() {
        let mut rng = fastrand::Rng::with_seed(1);
        for lines in 0..20 {
            let mut row = || -> Vec<Line> {
                (0..lines).map(|_| Line([(); 64].map(|()| rng.i8(-63..=63)))).collect()
            };
            let (a, b) = (row(), row());
            assert_eq!(distance(&a, &b), distance_portable(&a, &b));
        }
        let (low, high) = ([Line([-63; 64]); 256], [Line([63; 64]); 256]);
        assert_eq!(distance(&low, &high), 126 * 126 * 64 * 256);
    }
}
