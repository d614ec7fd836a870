//! The few vector operations that the CPU kernels are written in, and their instruction sets.
//!
//! A vector's eight lanes are eight *rows* of a matrix, and activations are broadcast across
//! them. Sums therefore never cross lanes, and one token costs no more shuffling than many.

#[cfg(target_arch = "x86_64")]
pub(super) mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
pub(super) mod neon;
pub(super) mod portable;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
pub(super) mod wasm;

use bytemuck::Pod;
use half::f16;

use super::math::round_block;
use super::matrix::{HalfColumn, Matrix};
use super::panel::StripSums;

/// A block of eight rows in 4 bits: `[group of 4 columns, row, column]`, with columns 16 to 31
/// in the high nibbles.
pub(super) type Nibbles = [u8; 128];
/// A block of eight rows in signed bytes: `[group of 4 columns, row, column]`.
pub(super) type Bytes = [u8; 256];

/// How activations are rounded for a kind of dot product.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    /// The largest quant.
    pub top: f32,
    /// What is added to weights to make them unsigned.
    pub zero: f32,
}

impl Rounding {
    pub const FINE: Self = Self { top: 127.0, zero: 8.0 };
    /// Two products with unsigned bytes then fit in 16 bits.
    pub const COARSE: Self = Self { top: 63.0, zero: 128.0 };
}

/// 32 activations rounded to bytes: `value = scale * quant`.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Rounded<Q> {
    pub quants: Q,
    pub scale: f32,
    /// `-zero * scale * sum(quants)`, which centres a dot product with unsigned weights.
    pub centring: f32,
}

// SAFETY: every `Simd::Quants` is a multiple of four bytes long, so there is no padding.
unsafe impl<Q: Pod> Pod for Rounded<Q> {}

/// An instruction set. Holding a value proves that the processor has it.
pub(super) trait Simd: Copy + Sync {
    /// Eight floats.
    type F: Copy;
    /// 32 rounded activations, as the dot products want them.
    type Quants: Pod + Send + Sync;
    /// Whether two panels at once are faster than one, since they share each broadcast.
    const PAIRS_PANELS: bool = false;

    /// Runs `kernel` compiled for this instruction set. It and all it calls must be inlined.
    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    /// Hints that memory is about to be read. The address need not be valid.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    fn splat(self, value: f32) -> Self::F;
    fn load(self, values: &[f32; 8]) -> Self::F;
    fn widen(self, halves: &[f16; 8]) -> Self::F;
    fn to_array(self, values: Self::F) -> [f32; 8];
    /// `a * b + c`.
    fn mul_add(self, a: Self::F, b: Self::F, c: Self::F) -> Self::F;
    fn mul(self, a: Self::F, b: Self::F) -> Self::F;
    fn add(self, a: Self::F, b: Self::F) -> Self::F;

    fn arrange(self, quants: [i8; 32]) -> Self::Quants;

    /// [`round_block`] in the form that the dot products take.
    #[inline(always)]
    fn round(self, values: &[f32; 32], Rounding { top, zero }: Rounding) -> Rounded<Self::Quants> {
        let (quants, scale) = round_block(values, top);
        let sum: i32 = quants.iter().map(|&quant| i32::from(quant)).sum();
        Rounded { quants: self.arrange(quants), scale, centring: -zero * scale * sum as f32 }
    }

    /// Four quantised panels from `panel` against `[block, token]` activations, if vectors are wide
    /// enough to gain by taking them together. `cold` weights are not yet in the cache.
    #[inline(always)]
    fn dot_strip<const T: usize>(
        self,
        _matrix: &Matrix,
        _panel: usize,
        _tokens: &[[Rounded<Self::Quants>; T]],
        _cold: bool,
    ) -> Option<StripSums<Self::F, T>> {
        None
    }

    /// [`add_halves`](super::panel::add_halves), if a vector holds a whole column.
    #[inline(always)]
    fn add_columns<const T: usize>(
        self,
        _columns: &[HalfColumn],
        _inputs: [&[f32]; T],
        _sums: [[Self::F; 2]; T],
    ) -> Option<[[Self::F; 2]; T]> {
        None
    }

    /// Each token's exact dot product with eight rows of unsigned nibbles, as `each(panel, token, dot)`.
    fn dot_nibbles<const P: usize, const T: usize>(
        self,
        panels: [&Nibbles; P],
        tokens: &[Rounded<Self::Quants>; T],
        each: impl FnMut(usize, usize, Self::F),
    );

    /// The same with signed bytes.
    fn dot_bytes<const P: usize, const T: usize>(
        self,
        panels: [&Bytes; P],
        tokens: &[Rounded<Self::Quants>; T],
        each: impl FnMut(usize, usize, Self::F),
    );

    /// [`dot_bytes`](Self::dot_bytes) of [`Rounding::COARSE`] tokens, times their scales.
    #[inline(always)]
    fn dot_coarse<const P: usize, const T: usize>(
        self,
        panels: [&Bytes; P],
        tokens: &[Rounded<Self::Quants>; T],
        mut each: impl FnMut(usize, usize, Self::F),
    ) {
        self.dot_bytes(
            panels,
            tokens,
            #[inline(always)]
            |p, t, dot| each(p, t, self.mul(dot, self.splat(tokens[t].scale))),
        );
    }
}

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub(super) enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx2::Avx2<true>),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2<false>),
    #[cfg(target_arch = "aarch64")]
    NeonDot(neon::Neon<true>),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon<false>),
    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    Wasm(wasm::Wasm),
    Portable(portable::Portable),
}

impl Isa {
    /// Every one available, with its name, fastest first.
    pub fn available() -> Vec<(Self, &'static str)> {
        let found = [
            #[cfg(target_arch = "x86_64")]
            (avx2::Avx2::detect().map(Isa::Avx512), "AVX-512 VNNI"),
            #[cfg(target_arch = "x86_64")]
            (avx2::Avx2::detect().map(Isa::Avx2), "AVX2"),
            #[cfg(target_arch = "aarch64")]
            (neon::Neon::detect().map(Isa::NeonDot), "NEON with dot products"),
            #[cfg(target_arch = "aarch64")]
            (neon::Neon::detect().map(Isa::Neon), "NEON"),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            (Some(Isa::Wasm(wasm::Wasm)), "WebAssembly SIMD"),
            (Some(Isa::Portable(portable::Portable)), "no SIMD"),
        ];
        found.into_iter().filter_map(|(isa, name)| Some((isa?, name))).collect()
    }
}

/// Evaluates `$body` with `$simd` bound to the [`Simd`] value inside `$isa`.
macro_rules! with_simd {
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::simd::Isa::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::simd::Isa::Avx2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::cpu::simd::Isa::NeonDot($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::cpu::simd::Isa::Neon($simd) => $body,
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            $crate::cpu::simd::Isa::Wasm($simd) => $body,
            $crate::cpu::simd::Isa::Portable($simd) => $body,
        }
    };
}
pub(super) use with_simd;
