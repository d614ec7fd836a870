//! Fused kernels, on `flex`'s own memory. `flex` alone makes a pass over memory for each small
//! operation, copies what it allocates, takes exponentials one at a time, and multiplies only floats.

pub(super) mod attention;
mod view;

use std::ops::{Deref, DerefMut};

use burn_flex::{Flex, FlexTensor};
use burn_tensor::{Tensor, TensorData};
use hopscotch_engine::training::{self as kernels, PackedMatrix};

use self::view::View;
use crate::tasks::{each, share};

/// The rows of a float product in one task. It is fixed, so that threads do not change the sums.
const PRODUCT_ROWS: usize = 96;

pub(super) fn holds<const D: usize>(x: &Tensor<D>) -> bool {
    x.clone().try_into_primitive::<Flex>().is_ok()
}

/// A tensor's values in row order. They are copied only if it is strided, or shared and written to.
struct Floats(FlexTensor);

impl Floats {
    fn of<const D: usize>(x: Tensor<D>) -> Self {
        Self(x.try_into_primitive::<Flex>().expect("callers check `holds`").to_contiguous())
    }

    fn zeros(shape: [usize; 2]) -> Self {
        Self(FlexTensor::from_data(TensorData::new(vec![0.0f32; shape[0] * shape[1]], shape)))
    }

    fn tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Flex>(self.0)
    }
}

impl Deref for Floats {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.storage()
    }
}

impl DerefMut for Floats {
    fn deref_mut(&mut self) -> &mut [f32] {
        self.0.storage_mut()
    }
}

/// The values in a task's whole rows of `x`.
fn part(x: &Tensor<2>) -> usize {
    let [rows, width] = x.dims();
    share(rows) * width
}

/// `onto + x Wᵀ`.
pub(super) fn add_packed(
    matrix: &PackedMatrix,
    x: Tensor<2>,
    onto: Option<Tensor<2>>,
) -> Tensor<2> {
    let (rows, [outputs, inputs]) = (x.dims()[0], matrix.shape());
    let (x, mut y) =
        (Floats::of(x), onto.map_or_else(|| Floats::zeros([rows, outputs]), Floats::of));
    let parts = x.chunks(share(rows) * inputs).zip(y.chunks_mut(share(rows) * outputs));
    each(parts, |(x, y)| matrix.add_product(x, y));
    y.tensor()
}

/// `onto + scale x W`, for a small `W`.
pub(super) fn add_thin(
    x: Tensor<2>,
    w: Tensor<2>,
    scale: f32,
    onto: Option<Tensor<2>>,
) -> Tensor<2> {
    let (rows, [inputs, outputs]) = (x.dims()[0], w.dims());
    let mut y = onto.map_or_else(|| Floats::zeros([rows, outputs]), Floats::of);
    let (x, w) = (Floats::of(x), Floats::of(w));
    let w = View::new(&w, [inputs, outputs], outputs);
    each(x.chunks(PRODUCT_ROWS * inputs).zip(y.chunks_mut(PRODUCT_ROWS * outputs)), |(x, y)| {
        View::new(x, [x.len() / inputs, inputs], inputs).add_product(w, scale, y, outputs);
    });
    y.tensor()
}

pub(super) fn exp(x: Tensor<2>) -> Tensor<2> {
    let mut x = Floats::of(x);
    kernels::exponentiate(&mut x);
    x.tensor()
}

pub(super) fn swiglu(gate: Tensor<2>, up: Tensor<2>) -> Tensor<2> {
    let part = part(&gate);
    let (mut y, [gate, up]) = (Floats::zeros(gate.dims()), [gate, up].map(Floats::of));
    let parts = gate.chunks(part).zip(up.chunks(part)).zip(y.chunks_mut(part));
    each(parts, |((gate, up), y)| kernels::swiglu(gate, up, y));
    y.tensor()
}

pub(super) fn swiglu_backward(gate: Tensor<2>, up: Tensor<2>, dy: Tensor<2>) -> [Tensor<2>; 2] {
    let part = part(&gate);
    let [mut gate, mut up, dy] = [gate, up, dy].map(Floats::of);
    let parts = gate.chunks_mut(part).zip(up.chunks_mut(part)).zip(dy.chunks(part));
    each(parts, |((gate, up), dy)| kernels::swiglu_backward(gate, up, dy));
    [gate, up].map(Floats::tensor)
}

pub(super) fn rms_norm(x: Tensor<2>, gain: Tensor<2>, epsilon: f32) -> Tensor<2> {
    let part = part(&x);
    let (mut y, [x, gain]) = (Floats::zeros(x.dims()), [x, gain].map(Floats::of));
    each(x.chunks(part).zip(y.chunks_mut(part)), |(x, y)| kernels::rms_norm(x, &gain, epsilon, y));
    y.tensor()
}

pub(super) fn rms_norm_backward(
    x: Tensor<2>,
    gain: Tensor<2>,
    epsilon: f32,
    dy: Tensor<2>,
) -> Tensor<2> {
    let part = part(&x);
    let [x, gain, mut dy] = [x, gain, dy].map(Floats::of);
    let parts = x.chunks(part).zip(dy.chunks_mut(part));
    each(parts, |(x, dy)| kernels::rms_norm_backward(x, &gain, epsilon, dy));
    dy.tensor()
}

pub(super) fn rotate(x: Tensor<2>, turns: [Tensor<4>; 2], direction: f32) -> Tensor<2> {
    let shape = [x.dims()[1], 2 * turns[0].dims()[3]];
    let (mut x, [cos, sin]) = (Floats::of(x), turns.map(Floats::of));
    kernels::rotate(&mut x, [&cos, &sin], shape, direction);
    x.tensor()
}
