//! A step is the same however its batch is split, and a bad batch changes nothing.

use hopscotch_model::{Dtype, Preset};
use hopscotch_train::{Example, Hardware, Optimiser, Rates, Workload};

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
fn adafactor_fits_every_weight_to_a_few_lessons() {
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

#[test]
fn what_cannot_fit_is_refused_with_a_setting_that_would() {
    let shape = |name| Preset::find(name).unwrap().shape().unwrap();
    let fit = |name, rank, optimiser, gigabytes: u64| {
        Workload::new(rank, optimiser, 1024).fit(&shape(name), false, gigabytes * 1_000_000_000)
    };
    assert!(!fit("qwen2.5-3b", Some(16), Optimiser::AdamW, 80).unwrap().passes.recompute);
    assert!(fit("qwen2.5-3b", Some(16), Optimiser::AdamW, 20).unwrap().passes.recompute);
    assert!(fit("qwen2.5-1.5b", None, Optimiser::Adafactor, 20).is_ok());
    for (gigabytes, cure) in
        [(20, "optimiser=adafactor"), (10, "tuning=lora"), (4, "smaller model")]
    {
        let error = fit("qwen2.5-1.5b", None, Optimiser::AdamW, gigabytes).unwrap_err().to_string();
        assert!(error.contains(cure), "{error}");
    }
}
