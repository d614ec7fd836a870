//! Plain Rust, for processors with none of the other instruction sets.

use std::array::from_fn;

use half::f16;

use super::{Bytes, Nibbles, Rounded, Simd};

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Portable;

fn dot(weight: impl Fn(usize, usize) -> i32, quants: &[i8; 32]) -> [f32; 8] {
    from_fn(|row| (0..32).map(|col| weight(row, col) * i32::from(quants[col])).sum::<i32>() as f32)
}

impl Simd for Portable {
    type F = [f32; 8];
    type Quants = [i8; 32];

    fn splat(self, value: f32) -> Self::F {
        [value; 8]
    }

    fn load(self, values: &[f32; 8]) -> Self::F {
        *values
    }

    fn widen(self, halves: &[f16; 8]) -> Self::F {
        halves.map(f16::to_f32)
    }

    fn to_array(self, values: Self::F) -> [f32; 8] {
        values
    }

    fn mul_add(self, a: Self::F, b: Self::F, c: Self::F) -> Self::F {
        from_fn(|i| a[i] * b[i] + c[i])
    }

    fn mul(self, a: Self::F, b: Self::F) -> Self::F {
        from_fn(|i| a[i] * b[i])
    }

    fn add(self, a: Self::F, b: Self::F) -> Self::F {
        from_fn(|i| a[i] + b[i])
    }

    fn arrange(self, quants: [i8; 32]) -> Self::Quants {
        quants
    }

    fn dot_nibbles<const P: usize, const T: usize>(
        self,
        panels: [&Nibbles; P],
        tokens: &[Rounded<Self::Quants>; T],
        mut each: impl FnMut(usize, usize, Self::F),
    ) {
        for (p, weights) in panels.into_iter().enumerate() {
            let weight = |row: usize, col: usize| {
                i32::from(weights[col % 16 / 4 * 32 + row * 4 + col % 4] >> (col / 16 * 4) & 15)
            };
            tokens.iter().enumerate().for_each(|(t, token)| each(p, t, dot(weight, &token.quants)));
        }
    }

    fn dot_bytes<const P: usize, const T: usize>(
        self,
        panels: [&Bytes; P],
        tokens: &[Rounded<Self::Quants>; T],
        mut each: impl FnMut(usize, usize, Self::F),
    ) {
        for (p, weights) in panels.into_iter().enumerate() {
            let weight =
                |row: usize, col: usize| i32::from(weights[col / 4 * 32 + row * 4 + col % 4] as i8);
            tokens.iter().enumerate().for_each(|(t, token)| each(p, t, dot(weight, &token.quants)));
        }
    }
}
