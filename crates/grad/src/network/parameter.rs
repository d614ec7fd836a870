//! One of the network's tensors, with its gradient. A vector is one row.

use std::sync::{Mutex, MutexGuard, PoisonError};

use burn_tensor::Tensor;

use super::cpu;
use super::frozen::Frozen;

pub(crate) struct Parameter {
    /// Its GGUF name, with `.lora_a` or `.lora_b` for an update's halves. A table's shards share one.
    pub name: String,
    /// `None` if it is only ever multiplied as `frozen`.
    value: Mutex<Option<Tensor<2>>>,
    frozen: Option<Frozen>,
    trained: bool,
    /// The sum over the backward passes so far. No two tasks that run together add to one, so its
    /// order is fixed.
    gradient: Mutex<Option<Tensor<2>>>,
}

impl Parameter {
    pub fn new(
        name: &str,
        value: Option<Tensor<2>>,
        frozen: Option<Frozen>,
        trained: bool,
    ) -> Self {
        Self { name: name.into(), value: value.into(), frozen, trained, gradient: None.into() }
    }

    pub fn value(&self) -> Tensor<2> {
        lock(&self.value).clone().expect("whatever is looked up or trained has a value")
    }

    /// `change` gets the only handle, so burn can work in place.
    pub fn update(&self, change: impl FnOnce(Tensor<2>) -> Tensor<2>) {
        let mut value = lock(&self.value);
        *value = value.take().map(change);
    }

    /// `onto + x Wᵀ`.
    pub fn forward(&self, x: Tensor<2>, onto: Option<Tensor<2>>) -> Tensor<2> {
        match &self.frozen {
            Some(frozen) => cpu::add_packed(&frozen.forward, x, onto),
            None => onto.into_iter().fold(x.matmul(self.value().t()), Tensor::add),
        }
    }

    /// `onto + dy W`.
    pub fn backward(&self, dy: Tensor<2>, onto: Option<Tensor<2>>) -> Tensor<2> {
        match &self.frozen {
            Some(frozen) => cpu::add_packed(&frozen.backward, dy, onto),
            None => onto.into_iter().fold(dy.matmul(self.value()), Tensor::add),
        }
    }

    /// Calls `gradient` only if it is trained.
    pub fn add_gradient(&self, gradient: impl FnOnce() -> Tensor<2>) {
        self.change_gradient(|sum| match sum {
            Some(sum) => sum + gradient(),
            None => gradient(),
        });
    }

    pub fn change_gradient(&self, change: impl FnOnce(Option<Tensor<2>>) -> Tensor<2>) {
        if self.trained {
            let mut sum = lock(&self.gradient);
            *sum = Some(change(sum.take()));
        }
    }

    /// The next backward pass begins a new sum.
    pub fn take_gradient(&self) -> Tensor<2> {
        lock(&self.gradient).take().unwrap_or_else(|| self.value().zeros_like())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
