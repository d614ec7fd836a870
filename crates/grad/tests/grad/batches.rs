//! A step is the same however its batch is split, and a bad batch changes nothing.

use hopscotch_grad::{Example, Hardware, Optimiser, Rates, Sampled, Terms};
use hopscotch_model::Dtype;

use crate::{cpu, flatten, random_examples, refs, relative_error, trainer};

#[test]
fn a_batch_of_8_equals_8_accumulated() {
    for (seed, tuning) in (0..6).zip(["lora", "full"].into_iter().cycle()) {
        let examples = random_examples(seed, 8);
        let mut trainer = trainer(&cpu(), "qwen2", tuning, Optimiser::AdamW);
        let [together, in_turn] = [4096, 1].map(|pack_tokens| {
            trainer.passes.pack_tokens = pack_tokens;
            trainer.gradients(&refs(&examples)).unwrap()
        });
        assert!(relative_error(&[together.0.loss], &[in_turn.0.loss]) < 1e-5);
        assert!(relative_error(&flatten(&together.1), &flatten(&in_turn.1)) < 1e-5);
    }
}

/// Two turns. Rollouts open alike, and those of one `kind` are the same throughout.
fn rollout(kind: u32, change: impl Fn(&mut Sampled, &mut Terms)) -> Example {
    let (mut prompt, mut terms): (Vec<u32>, _) = ((0..20).collect(), Terms::default());
    let replies = [3, 5].map(|length| {
        let reply: Vec<u32> = (0..length).map(|place| 30 + kind * place).collect();
        let advantage = kind as f32 - 0.6;
        let mut turn = Sampled::new(prompt.clone(), reply, advantage);
        prompt.extend(turn.reply.iter().chain(&[7, 8]));
        change(&mut turn, &mut terms);
        turn
    });
    Example::Grpo { replies: replies.into(), terms }
}

fn dialogue() -> Example {
    Example::Turns { turns: vec![(vec![1, 2], vec![3]), (vec![1, 2, 3, 4], vec![5, 6])] }
}

fn no_replies() -> [Example; 2] {
    [Example::Turns { turns: vec![] }, Example::Grpo { replies: vec![], terms: Terms::default() }]
}

#[test]
fn a_prefix_that_turns_share_counts_once() {
    assert_eq!([dialogue().tokens(), rollout(1, |_, _| ()).tokens()], [6, 30]);
}

#[test]
fn rollouts_among_other_examples_give_the_same_however_they_are_split() {
    let mut examples = Vec::from([0, 1, 1, 2, 3].map(|kind| {
        rollout(kind, |turn, terms| {
            if kind != 2 {
                (terms.temperature, terms.kl, terms.entropy) = (0.7, 0.1, 0.05);
                [turn.sampler, turn.old, turn.reference] =
                    [-6.0 - kind as f32 / 2.0, -6.0, -7.0].map(|it| vec![it; turn.reply.len()]);
            }
        })
    }));
    examples.extend(no_replies().into_iter().chain([dialogue()]).chain(random_examples(9, 2)));
    for tuning in ["lora", "full"] {
        let mut trainer = trainer(&cpu(), "qwen2", tuning, Optimiser::AdamW);
        let [together, others @ ..] = [4096, 45, 1].map(|pack_tokens| {
            trainer.passes.pack_tokens = pack_tokens;
            let (loss, gradients) = trainer.gradients(&refs(&examples)).unwrap();
            let it = loss.reinforcement.unwrap();
            let means = vec![loss.loss, it.kl.unwrap(), it.clipped, it.sampler_gap, it.capped];
            [means, flatten(&gradients), trainer.logprobs(&refs(&examples)).unwrap().concat()]
        });
        for (found, expected) in others.iter().flat_map(|other| other.iter().zip(&together)) {
            assert!(relative_error(found, expected) < 1e-5);
        }
    }
}

#[test]
fn a_rollouts_own_logprobs_stand_for_unchanged_weights() {
    let mut trainer = trainer(&cpu(), "llama", "lora", Optimiser::AdamW);
    let fresh = rollout(1, |_, terms| terms.temperature = 0.5);
    let logprobs = trainer.logprobs(&[&fresh]).unwrap().concat();
    let scored = rollout(1, |turn, terms| {
        let own = if turn.reply.len() == 3 { &logprobs[..3] } else { &logprobs[3..] };
        [turn.sampler, turn.old, turn.reference] = [own; 3].map(<[f32]>::to_vec);
        terms.temperature = 0.5;
    });
    let [fresh, scored] = [fresh, scored].map(|it| trainer.gradients(&[&it]).unwrap());
    assert!(fresh.1 == scored.1);
    assert_eq!([fresh.0, scored.0].map(|it| it.reinforcement.unwrap().kl), [None, Some(0.0)]);
}

#[test]
fn a_batch_with_no_replies_changes_nothing() {
    let mut trainer = trainer(&cpu(), "qwen2", "lora", Optimiser::AdamW);
    trainer.step(&[&dialogue()], Rates::new(0.01)).unwrap();
    let before = trainer.weights(Dtype::F32).unwrap();
    for batch in [vec![], refs(&no_replies())] {
        let step = trainer.step(&batch, Rates::new(0.01)).unwrap();
        assert!(!step.skipped && step.loss == Default::default() && step.gradient_norm == 0.0);
        assert_eq!(trainer.logprobs(&batch).unwrap(), vec![Vec::<f32>::new(); batch.len()]);
    }
    assert!(trainer.weights(Dtype::F32).unwrap() == before);
}

#[test]
fn a_rollout_that_cannot_be_scored_is_refused_or_skipped() {
    let mut trainer = trainer(&cpu(), "qwen2", "lora", Optimiser::AdamW);
    for (example, cause) in [
        (rollout(1, |turn, _| turn.sampler = vec![0.0]), "1 sampler"),
        (rollout(1, |turn, _| turn.old = vec![0.0; 3]), "3 old"),
        (rollout(1, |turn, _| turn.reference = vec![0.0; 9]), "9 reference"),
        (rollout(1, |turn, _| turn.reply.clear()), "empty"),
        (rollout(1, |_, terms| terms.temperature = 0.0), "temperature"),
        (rollout(1, |_, terms| terms.temperature = f32::NAN), "temperature"),
        (rollout(1, |_, terms| terms.clip = -0.1), "clip"),
        (rollout(1, |_, terms| terms.importance_cap = 0.0), "cap"),
    ] {
        let error = trainer.step(&[&example], Rates::new(0.01)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let broken = rollout(1, |turn, _| turn.sampler = vec![f32::NAN; turn.reply.len()]);
    assert!(trainer.step(&[&broken], Rates::new(0.01)).unwrap().skipped);
}

#[test]
fn recomputing_layers_changes_no_bit() {
    let examples = random_examples(7, 6);
    let [kept, recomputed] = [false, true].map(|recompute| {
        let mut trainer =
            trainer(&Hardware::cpu(2).unwrap(), "llama", "full", Optimiser::Adafactor);
        trainer.passes.recompute = recompute;
        trainer.step(&refs(&examples), Rates::new(0.01)).unwrap();
        trainer.weights(Dtype::F32).unwrap()
    });
    assert!(kept == recomputed);
}

#[test]
fn adafactor_fits_every_weight_to_a_few_examples() {
    let examples = [1, 2].map(|it| Example::Sft { prompt: vec![it], reply: vec![200 + it, it] });
    let mut trainer = trainer(&cpu(), "llama", "full", Optimiser::Adafactor);
    let steps = (0..30).map(|_| trainer.step(&refs(&examples), Rates::new(0.003)).unwrap());
    let losses: Vec<f32> = steps.map(|step| step.loss.loss).collect();
    assert!(losses[0] > 3.0 && losses[29] < 0.05, "{losses:?}");
}

#[test]
fn a_gradient_that_is_not_finite_skips_the_step_and_leaves_no_mark() {
    let good = random_examples(8, 3);
    let (prompt, chosen, rejected) = (vec![1], vec![2], vec![3]);
    let bad =
        Example::Dpo { prompt, chosen, rejected, reference: [f32::NAN; 2], beta: 0.1, nll: 0.0 };
    let [plain, disturbed] = [false, true].map(|disturb| {
        let mut trainer = trainer(&cpu(), "qwen2", "lora", Optimiser::AdamW);
        if disturb {
            assert!(trainer.step(&[&good[1], &bad], Rates::new(0.01)).unwrap().skipped);
        }
        assert!(!trainer.step(&refs(&good), Rates::new(0.01)).unwrap().skipped);
        trainer.weights(Dtype::F32).unwrap()
    });
    assert!(plain == disturbed);
}

#[test]
fn an_example_that_cannot_be_scored_is_refused() {
    let mut trainer = trainer(&cpu(), "qwen2", "lora", Optimiser::AdamW);
    for (prompt, reply, cause) in [
        (vec![], vec![1], "empty"),
        (vec![1], vec![], "empty"),
        (vec![1], vec![9999], "vocabulary"),
    ] {
        let error = trainer.step(&[&Example::Sft { prompt, reply }], Rates::new(0.01)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
