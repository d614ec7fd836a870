//! The inner loops in AVX-512 with VNNI, 16 rows to a vector.

use std::arch::x86_64::*;

use bytemuck::cast;
use half::f16;

use super::avx2::Quants;
use super::{Bytes, Nibbles, Rounded};
use crate::cpu::matrix::{HalfColumn, Matrix};
use crate::cpu::panel::{Panels, StripSums};
use crate::weights::Layout;

/// `[token, pair of panels]`.
type Pairs<V, const T: usize> = [[V; 2]; T];

pub(super) fn detect() -> bool {
    is_x86_feature_detected!("avx512vnni")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
}

#[target_feature(enable = "avx512vnni,avx512vl,avx512bw,avx512dq")]
pub(super) fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}

#[inline]
#[target_feature(enable = "avx512dq")]
pub(super) fn add_columns<const T: usize>(
    columns: &[HalfColumn],
    inputs: [&[f32]; T],
    mut sums: [[__m256; 2]; T],
) -> [[__m256; 2]; T] {
    assert!(inputs.iter().all(|input| input.len() >= columns.len()));
    let mut joined = [_mm512_setzero_ps(); T];
    for (joined, [low, high]) in joined.iter_mut().zip(sums) {
        *joined = _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), high);
    }
    for (k, column) in columns.iter().enumerate() {
        let column = _mm512_cvtph_ps(cast(*column));
        for (sum, input) in joined.iter_mut().zip(inputs) {
            // SAFETY: the lengths are checked above, which the compiler does not carry in here.
            let x = _mm512_set1_ps(unsafe { *input.get_unchecked(k) });
            *sum = _mm512_fmadd_ps(column, x, *sum);
        }
    }
    for (sums, joined) in sums.iter_mut().zip(joined) {
        *sums = [_mm512_castps512_ps256(joined), _mm512_extractf32x8_ps::<1>(joined)];
    }
    sums
}

#[inline]
#[target_feature(enable = "avx512f")]
fn join(first: &[u8; 32], second: &[u8; 32]) -> __m512i {
    _mm512_inserti64x4::<1>(_mm512_castsi256_si512(cast(*first)), cast(*second))
}

/// Group `group` of one block of four panels.
#[inline]
#[target_feature(enable = "avx512f")]
fn group_of<const N: usize>(blocks: [&[u8; N]; 4], group: usize) -> [__m512i; 2] {
    let of = |panel: usize| &blocks[panel].as_chunks().0[group];
    [join(of(0), of(1)), join(of(2), of(3))]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn widen(halves: [&[f16; 8]; 4]) -> [__m512; 2] {
    let pair = |at: usize| _mm256_set_m128i(cast(*halves[at + 1]), cast(*halves[at]));
    [_mm512_cvtph_ps(pair(0)), _mm512_cvtph_ps(pair(2))]
}

#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn accumulate<const T: usize>(
    dots: &mut Pairs<__m512i, T>,
    unsigned: [__m512i; 2],
    tokens: &[Rounded<Quants>; T],
    group: usize,
) {
    for (dots, token) in dots.iter_mut().zip(tokens) {
        let quants = _mm512_set1_epi32(token.quants.groups[group]);
        for (dot, weights) in dots.iter_mut().zip(unsigned) {
            *dot = _mm512_dpbusd_epi32(*dot, weights, quants);
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn dot_nibbles<const T: usize>(
    blocks: [&Nibbles; 4],
    tokens: &[Rounded<Quants>; T],
) -> Pairs<__m512i, T> {
    let low = |packed| _mm512_and_si512(packed, _mm512_set1_epi8(15));
    let high = |packed| low(_mm512_srli_epi32::<4>(packed));
    let mut dots = [[_mm512_setzero_si512(); 2]; T];
    for group in 0..4 {
        let [first, second] = group_of(blocks, group);
        accumulate(&mut dots, [low(first), low(second)], tokens, group);
        accumulate(&mut dots, [high(first), high(second)], tokens, group + 4);
    }
    dots
}

#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn dot_bytes<const T: usize>(
    blocks: [&Bytes; 4],
    tokens: &[Rounded<Quants>; T],
) -> Pairs<__m512i, T> {
    let unsigned = |signed| _mm512_xor_si512(signed, _mm512_set1_epi8(i8::MIN));
    let mut dots = [[_mm512_setzero_si512(); 2]; T];
    for (dots, token) in dots.iter_mut().zip(tokens) {
        *dots = [_mm512_set1_epi32(token.quants.centring); 2];
    }
    for group in 0..8 {
        let [first, second] = group_of(blocks, group);
        accumulate(&mut dots, [unsigned(first), unsigned(second)], tokens, group);
    }
    dots
}

type Strip<'a, B> = Panels<'a, B, 4>;

impl<B> Strip<'_, B> {
    /// Asks for the next strip in order, so that it has all arrived by the end of this one.
    #[inline]
    #[target_feature(enable = "sse")]
    fn prefetch_next(&self, block: usize) {
        let next = self.0[3].as_ptr_range().end.wrapping_add(4 * block).cast::<i8>();
        for line in (0..4 * size_of::<B>()).step_by(64) {
            _mm_prefetch::<_MM_HINT_T1>(next.wrapping_add(line));
        }
    }
}

/// [`Simd::dot_strip`](super::Simd::dot_strip), with the float operations of
/// [`dot_quantised`](crate::cpu::panel::dot_quantised) in the same order.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
pub(super) fn dot_strip<const T: usize>(
    matrix: &Matrix,
    panel: usize,
    tokens: &[[Rounded<Quants>; T]],
    cold: bool,
) -> StripSums<__m256, T> {
    let blocks = tokens.len();
    let mut sums = [[_mm512_setzero_ps(); 2]; T];
    let (splat, float) = (|x| _mm512_set1_ps(x), |dot| _mm512_cvtepi32_ps(dot));
    match matrix.layout {
        Layout::Q4 => {
            let weights = Strip::new(matrix.quants.view::<Nibbles>(), panel, blocks);
            let scales = Strip::new(&matrix.scales, panel, blocks);
            for (block, tokens) in tokens.iter().enumerate() {
                if cold {
                    weights.prefetch_next(block);
                    scales.prefetch_next(block);
                }
                let (dots, scale) =
                    (dot_nibbles(weights.at(block), tokens), widen(scales.at(block)));
                for ((sums, dots), token) in sums.iter_mut().zip(dots).zip(tokens) {
                    for pair in 0..2 {
                        let centred = _mm512_fmadd_ps(
                            float(dots[pair]),
                            splat(token.scale),
                            splat(token.centring),
                        );
                        sums[pair] = _mm512_fmadd_ps(centred, scale[pair], sums[pair]);
                    }
                }
            }
        }
        Layout::Q4Offset => {
            let weights = Strip::new(matrix.quants.view::<Nibbles>(), panel, blocks);
            let scales = Strip::new(matrix.scales.as_chunks::<2>().0, panel, blocks);
            for (block, tokens) in tokens.iter().enumerate() {
                if cold {
                    weights.prefetch_next(block);
                }
                let (dots, [a, b, c, d]) =
                    (dot_nibbles(weights.at(block), tokens), scales.at(block));
                let scale = widen([&a[0], &b[0], &c[0], &d[0]]);
                let offset = widen([&a[1], &b[1], &c[1], &d[1]]);
                for ((sums, dots), token) in sums.iter_mut().zip(dots).zip(tokens) {
                    for pair in 0..2 {
                        let offset = _mm512_mul_ps(offset[pair], splat(-0.125));
                        let sum = _mm512_fmadd_ps(offset, splat(token.centring), sums[pair]);
                        let dot = _mm512_mul_ps(float(dots[pair]), splat(token.scale));
                        sums[pair] = _mm512_fmadd_ps(dot, scale[pair], sum);
                    }
                }
            }
        }
        _ => {
            let weights = Strip::new(matrix.quants.view::<Bytes>(), panel, blocks);
            let scales = Strip::new(&matrix.scales, panel, blocks);
            for (block, tokens) in tokens.iter().enumerate() {
                if cold {
                    weights.prefetch_next(block);
                    scales.prefetch_next(block);
                }
                let (dots, scale) = (dot_bytes(weights.at(block), tokens), widen(scales.at(block)));
                for ((sums, dots), token) in sums.iter_mut().zip(dots).zip(tokens) {
                    for pair in 0..2 {
                        let dot = _mm512_mul_ps(float(dots[pair]), splat(token.scale));
                        sums[pair] = _mm512_fmadd_ps(dot, scale[pair], sums[pair]);
                    }
                }
            }
        }
    }
    // SAFETY: both are the same floats in the same order.
    sums.map(|pairs| unsafe { std::mem::transmute::<[__m512; 2], [__m256; 4]>(pairs) })
}
