//! WebAssembly's simd128, whose only integer dot product is of 16-bit pairs.

use std::arch::wasm32::*;
use std::array::from_fn;

use bytemuck::cast;
use half::f16;

use super::{Bytes, Nibbles, Rounded, Simd};

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Wasm;

/// Activations as 16-bit pairs: of each four columns, the even two and then the odd two. That is
/// how shifts part the weights' bytes. Each pair is repeated across a vector ahead of time,
/// since a broadcast would cost an instruction at every use.
type Pairs = [[i32; 4]; 16];

#[inline(always)]
fn add_dot(sum: v128, weights: v128, pair: [i32; 4]) -> v128 {
    i32x4_add(sum, i32x4_dot_i16x8(weights, cast(pair)))
}

#[inline(always)]
fn finish<const T: usize>(sums: [[v128; T]; 2], mut each: impl FnMut(usize, [v128; 2])) {
    for (t, (low, high)) in sums[0].into_iter().zip(sums[1]).enumerate() {
        each(t, [f32x4_convert_i32x4(low), f32x4_convert_i32x4(high)]);
    }
}

/// Four halves, sign-extended to 32 bits, as floats: move the bits, then fix the exponent's bias.
#[inline(always)]
fn widen_four(halves: v128) -> v128 {
    let moved = v128_and(i32x4_shl(halves, 13), u32x4_splat(0x8fff_e000));
    f32x4_mul(moved, u32x4_splat((127 + 112) << 23))
}

impl Simd for Wasm {
    type F = [v128; 2];
    type Quants = Pairs;

    #[inline(always)]
    fn splat(self, value: f32) -> Self::F {
        [f32x4_splat(value); 2]
    }

    #[inline(always)]
    fn load(self, values: &[f32; 8]) -> Self::F {
        cast(*values)
    }

    #[inline(always)]
    fn widen(self, halves: &[f16; 8]) -> Self::F {
        let halves: v128 = cast(*halves);
        [widen_four(i32x4_extend_low_i16x8(halves)), widen_four(i32x4_extend_high_i16x8(halves))]
    }

    #[inline(always)]
    fn to_array(self, values: Self::F) -> [f32; 8] {
        cast(values)
    }

    #[inline(always)]
    fn mul_add(self, a: Self::F, b: Self::F, c: Self::F) -> Self::F {
        self.add(self.mul(a, b), c)
    }

    #[inline(always)]
    fn mul(self, a: Self::F, b: Self::F) -> Self::F {
        [f32x4_mul(a[0], b[0]), f32x4_mul(a[1], b[1])]
    }

    #[inline(always)]
    fn add(self, a: Self::F, b: Self::F) -> Self::F {
        [f32x4_add(a[0], b[0]), f32x4_add(a[1], b[1])]
    }

    #[inline(always)]
    fn arrange(self, quants: [i8; 32]) -> Pairs {
        from_fn(|pair| {
            let first = pair / 2 * 4 + pair % 2;
            [cast([i16::from(quants[first]), i16::from(quants[first + 2])]); 4]
        })
    }

    #[inline(always)]
    fn dot_nibbles<const P: usize, const T: usize>(
        self,
        panels: [&Nibbles; P],
        tokens: &[Rounded<Pairs>; T],
        mut each: impl FnMut(usize, usize, Self::F),
    ) {
        for (p, weights) in panels.into_iter().enumerate() {
            let mask = u16x8_splat(15);
            let mut sums = [[i32x4_splat(0); T]; 2];
            for (half, sums) in sums.iter_mut().enumerate() {
                for group in 0..4 {
                    let packed: v128 = cast(weights.as_chunks::<16>().0[2 * group + half]);
                    let columns = [
                        (v128_and(packed, mask), 2 * group),
                        (v128_and(u16x8_shr(packed, 8), mask), 2 * group + 1),
                        (v128_and(u16x8_shr(packed, 4), mask), 2 * group + 8),
                        (u16x8_shr(packed, 12), 2 * group + 9),
                    ];
                    for (weights, pair) in columns {
                        for (sum, token) in sums.iter_mut().zip(tokens) {
                            *sum = add_dot(*sum, weights, token.quants[pair]);
                        }
                    }
                }
            }
            finish(
                sums,
                #[inline(always)]
                |t, dot| each(p, t, dot),
            );
        }
    }

    #[inline(always)]
    fn dot_bytes<const P: usize, const T: usize>(
        self,
        panels: [&Bytes; P],
        tokens: &[Rounded<Pairs>; T],
        mut each: impl FnMut(usize, usize, Self::F),
    ) {
        for (p, weights) in panels.into_iter().enumerate() {
            let mut sums = [[i32x4_splat(0); T]; 2];
            for (half, sums) in sums.iter_mut().enumerate() {
                for group in 0..8 {
                    let packed: v128 = cast(weights.as_chunks::<16>().0[2 * group + half]);
                    let (even, odd) = (i16x8_shr(i16x8_shl(packed, 8), 8), i16x8_shr(packed, 8));
                    for (sum, token) in sums.iter_mut().zip(tokens) {
                        *sum = add_dot(*sum, even, token.quants[2 * group]);
                        *sum = add_dot(*sum, odd, token.quants[2 * group + 1]);
                    }
                }
            }
            finish(
                sums,
                #[inline(always)]
                |t, dot| each(p, t, dot),
            );
        }
    }
}
