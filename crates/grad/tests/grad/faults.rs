//! Ways in which other trainers have silently learnt the wrong thing.

use hopscotch_grad::{Example, Optimiser, Rates, Sampled, Terms};

use crate::{cpu, flatten, gpu, refs, relative_error, trainer};

#[test]
fn shuffling_rollouts_across_groups_changes_no_gradient() {
    let groups = [[1.15, -0.58, -0.58], [0.0, 1.0, -1.0]].into_iter().zip(1..);
    let mut rollouts = Vec::new();
    for (advantages, question) in groups {
        for (advantage, token) in advantages.into_iter().zip(10..) {
            let replies = vec![Sampled::new(vec![question; 4], vec![token; 3], advantage)];
            rollouts.push(Example::Grpo { replies, terms: Terms::default() });
        }
    }
    let mut trainer = trainer(&cpu(), "qwen2", "lora", Optimiser::AdamW);
    let expected = flatten(&trainer.gradients(&refs(&rollouts)).unwrap().1);
    for seed in 0..3 {
        fastrand::Rng::with_seed(seed).shuffle(&mut rollouts);
        let found = flatten(&trainer.gradients(&refs(&rollouts)).unwrap().1);
        assert!(relative_error(&found, &expected) < 1e-5);
    }
}

#[test]
fn dpo_on_near_identical_replies_raises_the_chosen_one() {
    let mut trainer = trainer(&cpu(), "qwen2", "lora", Optimiser::AdamW);
    let (prompt, chosen, rejected) = (vec![1, 2], vec![5, 6, 7, 8, 9], vec![5, 6, 4, 8, 9]);
    let mut pair =
        Example::Dpo { prompt, chosen, rejected, reference: [0.0; 2], beta: 0.1, nll: 0.2 };
    let start = trainer.logprobs(&[&pair]).unwrap().concat();
    if let Example::Dpo { reference, .. } = &mut pair {
        *reference = [&start[..5], &start[5..]].map(|it| it.iter().sum());
    }
    let mut step = || trainer.step(&[&pair], Rates::new(1e-3)).unwrap().loss.preference.unwrap();
    let watched: Vec<_> = (0..12).map(|_| step()).collect();
    let (first, last) = (watched[0], watched[11]);
    assert!(last.chosen_logprob > first.chosen_logprob && last.margin > 0.0, "{watched:?}");
}

#[test]
fn replies_of_3_and_300_tokens_weigh_the_same_together_as_accumulated() {
    let examples = [3, 300].map(|length| Example::Sft {
        prompt: vec![length / 3],
        reply: (0..length).map(|place| place % 200).collect(),
    });
    let mut trainer = trainer(&cpu(), "qwen2", "lora", Optimiser::AdamW);
    let [together, in_turn] = [4096, 1].map(|pack_tokens| {
        trainer.passes.pack_tokens = pack_tokens;
        flatten(&trainer.gradients(&refs(&examples)).unwrap().1)
    });
    assert!(relative_error(&in_turn, &together) < 1e-5);
}

#[test]
#[ignore = "takes minutes on a software adapter; scripts/check-release training runs it"]
fn a_batch_of_128_by_512_tokens_is_within_a_gpus_dispatch_limits() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut ids = || (0..256).map(|_| random.u32(..200)).collect();
    let examples: Vec<_> = (0..128).map(|_| Example::Sft { prompt: ids(), reply: ids() }).collect();
    assert_gpu_agrees("qwen2", "lora", 1024, &examples);
}

/// The norm on each head takes a row for every head of every token: here, over 65,535.
#[test]
#[ignore = "slow on a software adapter; scripts/check-release training runs it"]
fn a_long_pass_of_qwen3_is_within_a_gpus_dispatch_limits() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut ids = |count| (0..count).map(|_| random.u32(..200)).collect();
    let examples: Vec<_> =
        (0..40).map(|_| Example::Sft { prompt: ids(420), reply: ids(4) }).collect();
    assert_gpu_agrees("qwen3", "full", 20_000, &examples);
}

fn assert_gpu_agrees(family: &str, tuning: &str, pack_tokens: usize, examples: &[Example]) {
    let [expected, found] = [cpu(), gpu()].map(|hardware| {
        let mut trainer = trainer(&hardware, family, tuning, Optimiser::AdamW);
        trainer.passes.pack_tokens = pack_tokens;
        flatten(&trainer.gradients(&refs(examples)).unwrap().1)
    });
    assert!(relative_error(&found, &expected) < 1e-3);
}
