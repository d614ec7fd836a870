//! AVX2, with FMA and F16C.
//!
//! Every `unsafe` block here needs only those features, which an [`Avx2`] value proves.

use std::arch::x86_64::*;

use bytemuck::cast;
use half::f16;

use super::{Bytes, Nibbles, Rounded, Simd};

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        present.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    type F = __m256;
    /// Groups of four bytes, each broadcast in one load.
    type Quants = [i32; 8];

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        unsafe { enabled(kernel) }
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
    fn arrange(self, quants: [i8; 32]) -> [i32; 8] {
        cast(quants)
    }

    #[inline(always)]
    fn dot_nibbles<const T: usize>(
        self,
        weights: &Nibbles,
        tokens: &[Rounded<[i32; 8]>; T],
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
                for (sum, token) in sums.iter_mut().zip(tokens) {
                    let a = _mm256_maddubs_epi16(low, _mm256_set1_epi32(token.quants[group]));
                    let b = _mm256_maddubs_epi16(high, _mm256_set1_epi32(token.quants[group + 4]));
                    *sum = _mm256_add_epi16(*sum, _mm256_add_epi16(a, b));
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
        tokens: &[Rounded<[i32; 8]>; T],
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
                    let quants = _mm256_sign_epi8(_mm256_set1_epi32(token.quants[group]), signed);
                    let pairs = _mm256_maddubs_epi16(magnitudes, quants);
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
                }
            }
            for (t, sum) in sums.into_iter().enumerate() {
                each(t, _mm256_cvtepi32_ps(sum));
            }
        }
    }
}
