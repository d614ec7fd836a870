//! AVX2, with FMA and F16C, and optionally AVX-512 with VNNI.
//!
//! Every `unsafe` block here needs only features that an [`Avx2`] value proves.

use std::arch::x86_64::*;
use std::convert::identity;

use bytemuck::{Pod, Zeroable, cast};
use half::f16;

use super::{Bytes, Nibbles, Rounded, Rounding, Simd, avx512};
use crate::cpu::math::block_scale;
use crate::cpu::matrix::{HalfColumn, Matrix};
use crate::cpu::panel::StripSums;

/// If `WIDE`, [`avx512`] takes the inner loops, and the compiler may widen the others.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Avx2<const WIDE: bool>(());

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::cpu) struct Quants {
    /// Four bytes each, broadcast in one load.
    pub groups: [i32; 8],
    /// `-128 * sum(quants)`, which undoes making signed weights unsigned.
    pub centring: i32,
}

impl<const WIDE: bool> Avx2<WIDE> {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        (present && (!WIDE || avx512::detect())).then_some(Self(()))
    }
}

/// Keeps a running sum in its register. The compiler would regroup the additions, and spill.
#[inline]
#[target_feature(enable = "avx2")]
fn settled(mut sum: __m256i) -> __m256i {
    unsafe {
        std::arch::asm!("/* {0} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags))
    };
    sum
}

/// Replaces each of `sums` by `add(sum, panel, quants)`, with that group of its token's quants.
#[inline(always)]
fn accumulate<const P: usize, const T: usize>(
    sums: &mut [[__m256i; P]; T],
    tokens: &[Rounded<Quants>; T],
    group: usize,
    add: impl Fn(__m256i, usize, __m256i) -> __m256i,
) {
    for (sums, token) in sums.iter_mut().zip(tokens) {
        let quants = unsafe { _mm256_set1_epi32(token.quants.groups[group]) };
        for (p, sum) in sums.iter_mut().enumerate() {
            *sum = unsafe { settled(add(*sum, p, quants)) };
        }
    }
}

/// Group `group` of each panel, through `unpack`.
#[inline(always)]
fn group_of<const N: usize, const P: usize>(
    panels: [&[u8; N]; P],
    group: usize,
    unpack: impl Fn(__m256i) -> __m256i,
) -> [__m256i; P] {
    let mut weights = [Zeroable::zeroed(); P];
    for (weights, panel) in weights.iter_mut().zip(panels) {
        *weights = unpack(cast(panel.as_chunks::<32>().0[group]));
    }
    weights
}

#[inline(always)]
fn finish<const P: usize, const T: usize>(
    sums: [[__m256i; P]; T],
    mut each: impl FnMut(usize, usize, __m256i),
) {
    for (t, sums) in sums.into_iter().enumerate() {
        for (p, sum) in sums.into_iter().enumerate() {
            each(p, t, sum);
        }
    }
}

impl<const WIDE: bool> Simd for Avx2<WIDE> {
    type F = __m256;
    type Quants = Quants;
    const PAIRS_PANELS: bool = !WIDE;

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        unsafe { if WIDE { avx512::enabled(kernel) } else { enabled(kernel) } }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m256 {
        unsafe { _mm256_set1_ps(value) }
    }

    #[inline(always)]
    fn load(self, values: &[f32; 8]) -> __m256 {
        cast(*values)
    }

    #[inline(always)]
    fn widen(self, halves: &[f16; 8]) -> __m256 {
        unsafe { _mm256_cvtph_ps(cast(*halves)) }
    }

    #[inline(always)]
    fn to_array(self, values: __m256) -> [f32; 8] {
        cast(values)
    }

    #[inline(always)]
    fn mul_add(self, a: __m256, b: __m256, c: __m256) -> __m256 {
        unsafe { _mm256_fmadd_ps(a, b, c) }
    }

    #[inline(always)]
    fn mul(self, a: __m256, b: __m256) -> __m256 {
        unsafe { _mm256_mul_ps(a, b) }
    }

    #[inline(always)]
    fn add(self, a: __m256, b: __m256) -> __m256 {
        unsafe { _mm256_add_ps(a, b) }
    }

    #[inline(always)]
    fn arrange(self, quants: [i8; 32]) -> Quants {
        let sum: i32 = quants.into_iter().map(i32::from).sum();
        Quants { groups: cast(quants), centring: -128 * sum }
    }

    /// The same bits as the default, which the compiler packs into bytes slowly.
    #[inline(always)]
    fn round(self, values: &[f32; 32], Rounding { top, zero }: Rounding) -> Rounded<Quants> {
        let (scale, inverse) = block_scale(values, top);
        unsafe {
            let mut words = [_mm256_setzero_si256(); 4];
            for (words, values) in words.iter_mut().zip(values.as_chunks().0) {
                *words = _mm256_cvtps_epi32(self.mul(self.load(values), self.splat(inverse)));
            }
            let [a, b, c, d] = words;
            let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            let quants = _mm256_permutevar8x32_epi32(bytes, cast([0, 4, 1, 5, 2, 6, 3, 7]));
            let sums: [i32; 8] =
                cast(_mm256_add_epi32(_mm256_add_epi32(a, b), _mm256_add_epi32(c, d)));
            let sum = sums.into_iter().fold(0, i32::wrapping_add);
            let quants = Quants { groups: cast(quants), centring: sum.wrapping_mul(-128) };
            Rounded { quants, scale, centring: -zero * scale * sum as f32 }
        }
    }

    #[inline(always)]
    fn dot_strip<const T: usize>(
        self,
        matrix: &Matrix,
        panel: usize,
        tokens: &[[Rounded<Quants>; T]],
        cold: bool,
    ) -> Option<StripSums<__m256, T>> {
        if WIDE { Some(unsafe { avx512::dot_strip(matrix, panel, tokens, cold) }) } else { None }
    }

    #[inline(always)]
    fn add_columns<const T: usize>(
        self,
        columns: &[HalfColumn],
        inputs: [&[f32]; T],
        sums: [[__m256; 2]; T],
    ) -> Option<[[__m256; 2]; T]> {
        if WIDE { Some(unsafe { avx512::add_columns(columns, inputs, sums) }) } else { None }
    }

    #[inline(always)]
    fn dot_nibbles<const P: usize, const T: usize>(
        self,
        panels: [&Nibbles; P],
        tokens: &[Rounded<Quants>; T],
        mut each: impl FnMut(usize, usize, __m256),
    ) {
        unsafe {
            let (mask, ones) = (_mm256_set1_epi8(15), _mm256_set1_epi16(1));
            // A lane adds 16 products of at most 15 * 127, so a whole block fits in 16 bits.
            let mut sums = [[_mm256_setzero_si256(); P]; T];
            for group in 0..4 {
                let low = group_of(
                    panels,
                    group,
                    #[inline(always)]
                    |it| _mm256_and_si256(it, mask),
                );
                let high = group_of(
                    panels,
                    group,
                    #[inline(always)]
                    |it| _mm256_and_si256(_mm256_srli_epi16::<4>(it), mask),
                );
                for (nibbles, group) in [(low, group), (high, group + 4)] {
                    accumulate(
                        &mut sums,
                        tokens,
                        group,
                        #[inline(always)]
                        |sum, p, quants| {
                            _mm256_add_epi16(sum, _mm256_maddubs_epi16(nibbles[p], quants))
                        },
                    );
                }
            }
            finish(
                sums,
                #[inline(always)]
                |p, t, sum| each(p, t, _mm256_cvtepi32_ps(_mm256_madd_epi16(sum, ones))),
            );
        }
    }

    #[inline(always)]
    fn dot_bytes<const P: usize, const T: usize>(
        self,
        panels: [&Bytes; P],
        tokens: &[Rounded<Quants>; T],
        mut each: impl FnMut(usize, usize, __m256),
    ) {
        unsafe {
            let ones = _mm256_set1_epi16(1);
            let mut sums = [[_mm256_setzero_si256(); P]; T];
            for group in 0..8 {
                // The multiply wants one side unsigned, so the weights' signs move to the other.
                let signed = group_of(panels, group, identity);
                let magnitudes = group_of(
                    panels,
                    group,
                    #[inline(always)]
                    |it| _mm256_abs_epi8(it),
                );
                accumulate(
                    &mut sums,
                    tokens,
                    group,
                    #[inline(always)]
                    |sum, p, quants| {
                        let pairs = _mm256_maddubs_epi16(
                            magnitudes[p],
                            _mm256_sign_epi8(quants, signed[p]),
                        );
                        _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, ones))
                    },
                );
            }
            finish(
                sums,
                #[inline(always)]
                |p, t, sum| each(p, t, _mm256_cvtepi32_ps(sum)),
            );
        }
    }

    /// With the weights made unsigned, no sign has to move.
    #[inline(always)]
    fn dot_coarse<const P: usize, const T: usize>(
        self,
        panels: [&Bytes; P],
        tokens: &[Rounded<Quants>; T],
        mut each: impl FnMut(usize, usize, __m256),
    ) {
        unsafe {
            let (ones, signs) = (_mm256_set1_epi16(1), _mm256_set1_epi8(i8::MIN));
            let mut sums = [[_mm256_setzero_si256(); P]; T];
            for group in 0..8 {
                let unsigned = group_of(
                    panels,
                    group,
                    #[inline(always)]
                    |it| _mm256_xor_si256(it, signs),
                );
                accumulate(
                    &mut sums,
                    tokens,
                    group,
                    #[inline(always)]
                    |sum, p, quants| {
                        let pairs = _mm256_maddubs_epi16(unsigned[p], quants);
                        _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, ones))
                    },
                );
            }
            finish(
                sums,
                #[inline(always)]
                |p, t, sum| {
                    let Rounded { scale, centring, .. } = tokens[t];
                    let dot = _mm256_cvtepi32_ps(sum);
                    each(p, t, self.mul_add(dot, self.splat(scale), self.splat(centring)));
                },
            );
        }
    }
}
