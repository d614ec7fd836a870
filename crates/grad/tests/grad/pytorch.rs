//! Losses, gradients and optimiser steps against those that `scripts/oracles/tiny_training.py` recorded.

use hopscotch_grad::{Example, Hardware, Optimiser, Rates};
use serde::Deserialize;
use serde_json::Value;

use crate::{cpu, fixture, gpu, length, refs, relative_error, trainer};

const TOLERANCE: f32 = 1e-3;
/// Each loss, and how many values of a large gradient lie between those that were recorded.
const LOSSES: &[(&str, usize)] = &[("sft", 23), ("dpo", 23), ("turns", 89), ("grpo", 89)];
/// One loss takes every path through a network, so the last two have only that.
const FAMILIES: [(&str, &[(&str, usize)]); 4] =
    [("qwen2", LOSSES), ("llama", LOSSES), ("smollm3", &[LOSSES[0]]), ("qwen3", &[LOSSES[0]])];

fn recorded(family: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(family).join("training.json")).unwrap()).unwrap()
}

fn read<T: for<'a> Deserialize<'a>>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

fn check_gradients(hardware: &Hardware) {
    for ((family, losses), tuning) in
        FAMILIES.into_iter().flat_map(|it| [(it, "full"), (it, "lora")])
    {
        let (recorded, mut trainer) =
            (recorded(family), trainer(hardware, family, tuning, Optimiser::AdamW));
        for &(kind, stride) in losses {
            let case = format!("{tuning} {kind}");
            let examples: Vec<Example> =
                read(recorded[&case].get("examples").unwrap_or(&recorded[kind]));
            let (loss, gradients) = trainer.gradients(&refs(&examples)).unwrap();
            let mut worst = relative_error(&[loss.loss], &[read(&recorded[&case]["loss"])]);
            assert!(worst < TOLERANCE, "{family} {case}: the loss is off by {worst}");
            let means = serde_json::to_value(loss.reinforcement).unwrap();
            assert_eq!(means.is_null(), kind != "grpo");
            for (name, found) in means.as_object().into_iter().flatten() {
                let error = relative_error(&[read(found)], &[read(&recorded[&case][name])]);
                assert!(error < TOLERANCE, "{family} {case}: {name} is off by {error}");
            }

            let expected = recorded[&case]["gradients"].as_object().unwrap();
            assert_eq!(gradients.len(), expected.len());
            for (name, gradient) in gradients {
                let all = gradient.to_f32();
                let stride = if all.len() > 160 { stride } else { 1 };
                let kept: Vec<f32> = all.iter().copied().step_by(stride).collect();
                let errors = [
                    relative_error(&kept, &read::<Vec<f32>>(&expected[&name]["values"])),
                    relative_error(&[length(all)], &[read(&expected[&name]["norm"])]),
                ];
                assert!(
                    errors.iter().all(|&it| it < TOLERANCE),
                    "{family} {case} {name}: {errors:?}"
                );
                worst = errors.into_iter().fold(worst, f32::max);
            }
            println!("{hardware}, {family} {case}: at worst {worst:.1e}");
        }
    }
}

fn check_steps(hardware: &Hardware, family: &str) {
    let recorded = recorded(family);
    let examples: Vec<Example> = read(&recorded["sft"]);
    let mut rates = Rates::new(0.002);
    rates.weight_decay = 0.5;
    for (tuning, name, optimiser) in [
        ("full", "adamw", Optimiser::AdamW),
        ("lora", "adamw", Optimiser::AdamW),
        ("lora", "adafactor", Optimiser::Adafactor),
    ] {
        let mut trainer = trainer(hardware, family, tuning, optimiser);
        for expected in read::<Vec<f32>>(&recorded[format!("{tuning} {name}")]) {
            let loss = trainer.step(&refs(&examples), rates).unwrap().loss.loss;
            assert!(
                (loss - expected).abs() < 3e-4,
                "{family} {tuning} {name}: {loss}, not {expected}"
            );
        }
    }
}

#[test]
fn losses_and_gradients_match_pytorch_on_flex() {
    check_gradients(&cpu());
}

#[test]
fn losses_and_gradients_match_pytorch_on_wgpu() {
    check_gradients(&gpu());
}

#[test]
fn clipped_and_decayed_steps_follow_pytorchs_optimisers_on_flex() {
    FAMILIES.into_iter().for_each(|(family, _)| check_steps(&cpu(), family));
}

#[test]
fn clipped_and_decayed_steps_follow_pytorchs_optimisers_on_wgpu() {
    check_steps(&gpu(), "qwen2");
}
