//! The network's tensors and their gradients, by slot. Vectors are one row.

use std::sync::{Mutex, PoisonError};

use burn_tensor::Tensor;

use super::cpu;
use super::frozen::Frozen;

/// A tensor's place in [`Parameters`].
#[derive(Clone, Copy)]
pub(crate) struct Slot(usize);

pub(crate) struct Parameter {
    /// Its GGUF name, with `.lora_a` or `.lora_b` for an update's halves. A table's shards share one.
    pub name: String,
    /// `None` while the optimiser holds it, or if it is only ever multiplied as `frozen`.
    value: Option<Tensor<2>>,
    frozen: Option<Frozen>,
    pub trained: bool,
}

impl Parameter {
    pub fn value(&self) -> Tensor<2> {
        self.value.clone().expect("a value is always put back")
    }

    /// `change` gets the only handle, so burn can work in place.
    pub fn update(&mut self, change: impl FnOnce(Tensor<2>) -> Tensor<2>) {
        self.value = self.value.take().map(change);
    }
}

#[derive(Default)]
pub(crate) struct Parameters(Vec<Parameter>);

impl Parameters {
    pub fn add(&mut self, name: String, value: Tensor<2>, trained: bool) -> Slot {
        self.0.push(Parameter { name, value: Some(value), frozen: None, trained });
        Slot(self.0.len() - 1)
    }

    /// A matrix that is not trained. It needs a `value` only if its rows are looked up.
    pub fn add_frozen(&mut self, name: String, frozen: Frozen, value: Option<Tensor<2>>) -> Slot {
        self.0.push(Parameter { name, value, frozen: Some(frozen), trained: false });
        Slot(self.0.len() - 1)
    }

    /// `onto + x Wᵀ`.
    pub fn forward(&self, slot: Slot, x: Tensor<2>, onto: Option<Tensor<2>>) -> Tensor<2> {
        match &self.0[slot.0].frozen {
            Some(frozen) => cpu::add_packed(&frozen.forward, x, onto),
            None => onto.into_iter().fold(x.matmul(self.get(slot).t()), Tensor::add),
        }
    }

    /// `onto + dy W`.
    pub fn backward(&self, slot: Slot, dy: Tensor<2>, onto: Option<Tensor<2>>) -> Tensor<2> {
        match &self.0[slot.0].frozen {
            Some(frozen) => cpu::add_packed(&frozen.backward, dy, onto),
            None => onto.into_iter().fold(dy.matmul(self.get(slot)), Tensor::add),
        }
    }

    pub fn get(&self, slot: Slot) -> Tensor<2> {
        self.0[slot.0].value()
    }

    pub fn trained(&self) -> impl Iterator<Item = &Parameter> {
        self.0.iter().filter(|parameter| parameter.trained)
    }

    pub fn trained_mut(&mut self) -> impl Iterator<Item = &mut Parameter> {
        self.0.iter_mut().filter(|parameter| parameter.trained)
    }

    pub fn no_gradients(&self) -> Gradients {
        Gradients(self.0.iter().map(|parameter| parameter.trained.then(Mutex::default)).collect())
    }
}

/// Sums over any number of backward passes, for the trained slots. No two tasks that run together
/// add to one slot, so the order of each sum is fixed.
pub(crate) struct Gradients(Vec<Option<Mutex<Option<Tensor<2>>>>>);

impl Gradients {
    /// Calls `gradient` only if the slot is trained.
    pub fn add(&self, slot: Slot, gradient: impl FnOnce() -> Tensor<2>) {
        self.change(slot, |sum| match sum {
            Some(sum) => sum + gradient(),
            None => gradient(),
        });
    }

    pub fn change(&self, slot: Slot, change: impl FnOnce(Option<Tensor<2>>) -> Tensor<2>) {
        if let Some(sum) = &self.0[slot.0] {
            let mut sum = sum.lock().unwrap_or_else(PoisonError::into_inner);
            *sum = Some(change(sum.take()));
        }
    }

    /// One for each of [`Parameters::trained`].
    pub fn finish(self, parameters: &Parameters) -> Vec<Tensor<2>> {
        let finish = |(sum, parameter): (Mutex<Option<_>>, &Parameter)| {
            let sum = sum.into_inner().unwrap_or_else(PoisonError::into_inner);
            sum.unwrap_or_else(|| parameter.value().zeros_like())
        };
        self.0.into_iter().flatten().zip(parameters.trained()).map(finish).collect()
    }
}
