//! NEON, with the dot-product extension where `DOT`.
//!
//! Every `unsafe` block here needs only those features, which a [`Neon`] value proves.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use bytemuck::cast;
use half::f16;

use super::{Bytes, Nibbles, Rounded, Simd};

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Neon<const DOT: bool>(());

/// Assembly, because the intrinsic is not yet stable.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sum: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
    unsafe {
        asm!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) sum, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags));
    }
    sum
}

impl<const DOT: bool> Neon<DOT> {
    pub fn detect() -> Option<Self> {
        (!DOT || is_aarch64_feature_detected!("dotprod")).then_some(Self(()))
    }

    /// Adds four rows' products with two groups of four activations.
    #[inline(always)]
    fn add_dots(self, sum: int32x4_t, weights: [int8x16_t; 2], quants: [i32; 2]) -> int32x4_t {
        unsafe {
            let [a, b] = weights;
            let x = vreinterpretq_s8_s32(vdupq_n_s32(quants[0]));
            let y = vreinterpretq_s8_s32(vdupq_n_s32(quants[1]));
            if DOT {
                return sdot(sdot(sum, a, x), b, y);
            }
            // Two products of at most 128 * 127 fit in 16 bits.
            let low = vmull_s8(vget_low_s8(a), vget_low_s8(x));
            let low = vmlal_s8(low, vget_low_s8(b), vget_low_s8(y));
            let high = vmlal_high_s8(vmull_high_s8(a, x), b, y);
            vaddq_s32(sum, vpaddq_s32(vpaddlq_s16(low), vpaddlq_s16(high)))
        }
    }

    /// `columns(group, half)` gives groups `group` and `group + 4` of rows `4 * half..`.
    #[inline(always)]
    fn dot<const T: usize>(
        self,
        columns: impl Fn(usize, usize) -> [int8x16_t; 2],
        tokens: &[Rounded<[i32; 8]>; T],
        mut each: impl FnMut(usize, [float32x4_t; 2]),
    ) {
        let mut sums = [[unsafe { vdupq_n_s32(0) }; 2]; T];
        for group in 0..4 {
            for half in 0..2 {
                let weights = columns(group, half);
                for (sum, token) in sums.iter_mut().zip(tokens) {
                    let quants = [token.quants[group], token.quants[group + 4]];
                    sum[half] = self.add_dots(sum[half], weights, quants);
                }
            }
        }
        for (t, [low, high]) in sums.into_iter().enumerate() {
            each(t, unsafe { [vcvtq_f32_s32(low), vcvtq_f32_s32(high)] });
        }
    }
}

impl<const DOT: bool> Simd for Neon<DOT> {
    type F = [float32x4_t; 2];
    /// Groups of four bytes, each broadcast in one load.
    type Quants = [i32; 8];

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "dotprod")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        if DOT { unsafe { enabled(kernel) } } else { kernel() }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::F {
        [unsafe { vdupq_n_f32(value) }; 2]
    }

    #[inline(always)]
    fn load(self, values: &[f32; 8]) -> Self::F {
        unsafe { [vld1q_f32(values.as_ptr()), vld1q_f32(values[4..].as_ptr())] }
    }

    #[inline(always)]
    fn widen(self, halves: &[f16; 8]) -> Self::F {
        let (low, high): (float32x4_t, float32x4_t);
        unsafe {
            asm!("fcvtl {low:v}.4s, {halves:v}.4h", "fcvtl2 {high:v}.4s, {halves:v}.8h",
                halves = in(vreg) vld1q_u16(halves.as_ptr().cast()),
                low = out(vreg) low, high = lateout(vreg) high,
                options(pure, nomem, nostack, preserves_flags));
        }
        [low, high]
    }

    #[inline(always)]
    fn to_array(self, values: Self::F) -> [f32; 8] {
        unsafe { std::mem::transmute(values) }
    }

    #[inline(always)]
    fn mul_add(self, a: Self::F, b: Self::F, c: Self::F) -> Self::F {
        unsafe { [vfmaq_f32(c[0], a[0], b[0]), vfmaq_f32(c[1], a[1], b[1])] }
    }

    #[inline(always)]
    fn mul(self, a: Self::F, b: Self::F) -> Self::F {
        unsafe { [vmulq_f32(a[0], b[0]), vmulq_f32(a[1], b[1])] }
    }

    #[inline(always)]
    fn add(self, a: Self::F, b: Self::F) -> Self::F {
        unsafe { [vaddq_f32(a[0], b[0]), vaddq_f32(a[1], b[1])] }
    }

    #[inline(always)]
    fn arrange(self, quants: [i8; 32]) -> [i32; 8] {
        cast(quants)
    }

    #[inline(always)]
    fn dot_nibbles<const P: usize, const T: usize>(
        self,
        panels: [&Nibbles; P],
        tokens: &[Rounded<[i32; 8]>; T],
        mut each: impl FnMut(usize, usize, Self::F),
    ) {
        for (p, weights) in panels.into_iter().enumerate() {
            let columns = |group: usize, half: usize| unsafe {
                let packed = vld1q_u8(weights.as_chunks::<16>().0[2 * group + half].as_ptr());
                let (low, high) = (vandq_u8(packed, vdupq_n_u8(15)), vshrq_n_u8::<4>(packed));
                [vreinterpretq_s8_u8(low), vreinterpretq_s8_u8(high)]
            };
            self.dot(
                columns,
                tokens,
                #[inline(always)]
                |t, dot| each(p, t, dot),
            );
        }
    }

    #[inline(always)]
    fn dot_bytes<const P: usize, const T: usize>(
        self,
        panels: [&Bytes; P],
        tokens: &[Rounded<[i32; 8]>; T],
        mut each: impl FnMut(usize, usize, Self::F),
    ) {
        for (p, weights) in panels.into_iter().enumerate() {
            let load =
                |at: usize| unsafe { vld1q_s8(weights.as_chunks::<16>().0[at].as_ptr().cast()) };
            self.dot(
                |group, half| [load(2 * group + half), load(2 * group + 8 + half)],
                tokens,
                #[inline(always)]
                |t, dot| each(p, t, dot),
            );
        }
    }
}
