//! Collectives that share a batch take the step that one would. Threads stand in for processes.

use std::rc::Rc;
use std::sync::{Arc, Barrier, Mutex};

use hopscotch_grad::{Collectives, Example, Optimiser, ProcessGroup, Rates, Sampled, Terms};
use hopscotch_model::Dtype;

use crate::{cpu, flatten, random_examples, refs, relative_error, trainer};

struct Threads {
    rank: usize,
    shared: Arc<(Barrier, Mutex<Vec<Vec<u8>>>)>,
}

impl Collectives for Threads {
    fn rank(&self) -> usize {
        self.rank
    }

    fn world_size(&self) -> usize {
        self.shared.1.lock().unwrap().len()
    }

    fn all_gather(&self, own: &[u8]) -> Vec<Vec<u8>> {
        let (barrier, slots) = &*self.shared;
        slots.lock().unwrap()[self.rank] = own.to_vec();
        barrier.wait();
        let all = slots.lock().unwrap().clone();
        barrier.wait();
        all
    }

    fn all_reduce(&self, values: &mut [f32]) {
        let all = self.all_gather(bytemuck::cast_slice(values));
        let all: Vec<Vec<f32>> = all.iter().map(|it| bytemuck::pod_collect_to_vec(it)).collect();
        for (place, value) in values.iter_mut().enumerate() {
            *value = all.iter().map(|theirs| theirs[place]).sum();
        }
    }
}

/// Each rank's figures and weights after a step on `examples`.
fn step(count: usize, tuning: &str, examples: &[Example]) -> Vec<[Vec<f32>; 2]> {
    let shared = Arc::new((Barrier::new(count), Mutex::new(vec![Vec::new(); count])));
    let work = |rank| {
        let group = ProcessGroup::new(Rc::new(Threads { rank, shared: shared.clone() }));
        let mut trainer = trainer(&cpu(), "qwen2", tuning, Optimiser::Adafactor);
        let step = trainer.step_in(&group, &refs(examples), Rates::new(1e-3)).unwrap();
        let margin = step.loss.preference.unwrap().margin;
        let gap = step.loss.reinforcement.map_or(0.0, |it| it.sampler_gap);
        let figures = vec![step.loss.loss, step.gradient_norm, margin, gap, step.tokens as f32];
        [figures, flatten(&trainer.weights(Dtype::F32).unwrap())]
    };
    std::thread::scope(|scope| {
        let ranks: Vec<_> = (0..count).map(|rank| scope.spawn(move || work(rank))).collect();
        ranks.into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

#[test]
fn any_number_of_ranks_takes_the_step_of_one_even_with_more_ranks_than_examples() {
    let mut mixed = random_examples(3, 6);
    mixed.extend([1.0, -0.5].map(|advantage| {
        let mut reply =
            Sampled::new(vec![1, 2], vec![(9.0 + 2.0 * advantage) as u32; 4], advantage);
        reply.sampler = vec![-6.0; 4];
        Example::Grpo { replies: vec![reply], terms: Terms::default() }
    }));
    for (count, tuning, examples) in
        [(2, "lora", &mixed[..]), (3, "full", &mixed[..]), (3, "lora", &mixed[..1])]
    {
        let (alone, shared) = (step(1, tuning, examples).remove(0), step(count, tuning, examples));
        assert!(shared.iter().all(|rank| *rank == shared[0]), "the ranks have drifted apart");
        for (found, expected) in shared[0][0].iter().zip(&alone[0]) {
            assert!((found - expected).abs() <= 1e-4 * expected.abs(), "{found} {expected}");
        }
        assert!(relative_error(&shared[0][1], &alone[1]) < 1e-4);
    }
}
