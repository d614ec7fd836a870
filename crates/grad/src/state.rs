//! Copies of the trained weights, and all that a trainer needs to go on from where it was.

use burn_tensor::Tensor;

use crate::hardware::download;
use crate::{Result, Trainer};

/// A copy of the trained tensors, in the order of the network's.
#[derive(Clone)]
pub struct Snapshot(pub(crate) Vec<Tensor<2>>);

impl Trainer {
    /// Shares the weights' memory, until a step changes them.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.network.trained.iter().map(|one| one.value()).collect())
    }

    /// Exchanges the trained weights with `other`'s, and leaves the optimiser alone.
    pub fn swap(&mut self, other: &mut Snapshot) {
        assert_eq!(other.0.len(), self.network.trained.len());
        for (own, other) in self.network.trained.iter().zip(&mut other.0) {
            own.update(|value| std::mem::replace(other, value));
        }
    }

    /// The steps that the optimiser has taken since it was restarted.
    pub fn optimiser_steps(&self) -> u32 {
        self.moments.steps
    }

    /// The shapes of the trained weights, and then of the optimiser's moments.
    pub fn state_shapes(&self) -> Vec<[usize; 2]> {
        self.state_tensors().map(|tensor| tensor.dims()).collect()
    }

    /// The values of those tensors and then of each of `snapshots`, fetched one at a time.
    pub fn state<'a>(
        &self,
        snapshots: impl Iterator<Item = &'a Snapshot>,
    ) -> impl Iterator<Item = Result<Vec<f32>>> {
        self.state_tensors().chain(snapshots.flat_map(|it| it.0.iter().cloned())).map(download)
    }

    /// Takes back what [`state`](Self::state) gave, with that many `snapshots`. `fill` is handed
    /// each tensor's values in turn.
    pub fn load_state<E>(
        &mut self,
        optimiser_steps: u32,
        snapshots: usize,
        mut fill: impl FnMut(&mut [f32]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Vec<Snapshot>, E> {
        let (hardware, trained) = (&self.network.hardware, &self.network.trained);
        let mut next = |shape: [usize; 2]| {
            let mut values = vec![0.0; shape[0] * shape[1]];
            fill(&mut values).map(|()| hardware.upload_now(values, shape))
        };
        for parameter in trained {
            let value = next(parameter.value().dims())?;
            parameter.update(|_| value);
        }
        for moment in self.moments.tensors.iter_mut().flatten() {
            *moment = next(moment.dims())?;
        }
        self.moments.steps = optimiser_steps;
        let snapshot = |_| {
            let tensors = trained.iter().map(|like| next(like.value().dims()));
            tensors.collect::<std::result::Result<_, E>>().map(Snapshot)
        };
        (0..snapshots).map(snapshot).collect()
    }

    fn state_tensors(&self) -> impl Iterator<Item = Tensor<2>> {
        self.snapshot().0.into_iter().chain(self.moments.tensors.iter().flatten().cloned())
    }
}
