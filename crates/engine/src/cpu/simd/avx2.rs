//! AVX2, with FMA and F16C, and optionally AVX-512 with VNNI.
//!
//! Every `unsafe` block here needs only features that an [`Avx2`] value proves.

use std::arch::x86_64::*;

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

impl<const WIDE: bool> Simd for Avx2<WIDE> {
    type F = __m256;
    type Quants = Quants;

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
    fn dot_nibbles<const T: usize>(
        self,
        weights: &Nibbles,
        tokens: &[Rounded<Quants>; T],
        mut each: impl FnMut(usize, __m256),
    ) {
        unsafe {
            let mask = _mm256_set1_epi8(15);
            // A lane adds 16 products of at most 15 * 127, so a whole block fits in 16 bits.
            let mut sums = [_mm256_setzero_si256(); T];
            for (group, packed) in weights.as_chunks::<32>().0.iter().enumerate() {
                let packed: __m256i = cast(*packed);
                let low = _mm256_and_si256(packed, mask);
                let high = _mm256_and_si256(_mm256_srli_epi16::<4>(packed), mask);
                for (nibbles, group) in [(low, group), (high, group + 4)] {
                    for (sum, token) in sums.iter_mut().zip(tokens) {
                        let pairs = _mm256_maddubs_epi16(
                            nibbles,
                            _mm256_set1_epi32(token.quants.groups[group]),
                        );
                        *sum = settled(_mm256_add_epi16(*sum, pairs));
                    }
                }
            }
            for (t, sum) in sums.into_iter().enumerate() {
                each(t, _mm256_cvtepi32_ps(_mm256_madd_epi16(sum, _mm256_set1_epi16(1))));
            }
        }
    }

    #[inline(always)]
    fn dot_bytes<const T: usize>(
        self,
        weights: &Bytes,
        tokens: &[Rounded<Quants>; T],
        mut each: impl FnMut(usize, __m256),
    ) {
        unsafe {
            let ones = _mm256_set1_epi16(1);
            let mut sums = [_mm256_setzero_si256(); T];
            for (group, signed) in weights.as_chunks::<32>().0.iter().enumerate() {
                // The multiply wants one side unsigned, so the weights' signs move to the other.
                let signed: __m256i = cast(*signed);
                let magnitudes = _mm256_abs_epi8(signed);
                for (sum, token) in sums.iter_mut().zip(tokens) {
                    let quants =
                        _mm256_sign_epi8(_mm256_set1_epi32(token.quants.groups[group]), signed);
                    let pairs = _mm256_maddubs_epi16(magnitudes, quants);
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
                }
            }
            for (t, sum) in sums.into_iter().enumerate() {
                each(t, _mm256_cvtepi32_ps(sum));
            }
        }
    }

    /// With the weights made unsigned, no sign has to move.
    #[inline(always)]
    fn dot_coarse<const T: usize>(
        self,
        weights: &Bytes,
        tokens: &[Rounded<Quants>; T],
        mut each: impl FnMut(usize, __m256),
    ) {
        unsafe {
            let (ones, signs) = (_mm256_set1_epi16(1), _mm256_set1_epi8(i8::MIN));
            let mut sums = [_mm256_setzero_si256(); T];
            for (group, signed) in weights.as_chunks::<32>().0.iter().enumerate() {
                let unsigned = _mm256_xor_si256(cast(*signed), signs);
                for (sum, token) in sums.iter_mut().zip(tokens) {
                    let pairs = _mm256_maddubs_epi16(
                        unsigned,
                        _mm256_set1_epi32(token.quants.groups[group]),
                    );
                    *sum = settled(_mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones)));
                }
            }
            for (t, sum) in sums.into_iter().enumerate() {
                let Rounded { scale, centring, .. } = tokens[t];
                each(
                    t,
                    self.mul_add(_mm256_cvtepi32_ps(sum), self.splat(scale), self.splat(centring)),
                );
            }
        }
    }
}
