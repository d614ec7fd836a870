//! The engine's log-probabilities against the trainer's, after training.

use hopscotch_engine::{Decoder, Device, DeviceChoice, DeviceOptions};
use hopscotch_model::{Adapter, Checkpoint, Dtype};
use hopscotch_train::{Example, Optimiser, Rates, Trainer};
use pollster::block_on;

use crate::{adapter, checkpoint, cpu, refs};

fn lesson() -> Example {
    Example::Sft { prompt: (1..40).collect(), reply: (0..40).map(|it| it * 7).collect() }
}

fn trained(base: &Checkpoint, adapter: Option<&Adapter>) -> Trainer {
    let mut trainer = Trainer::new(&cpu(), base, adapter, Optimiser::AdamW).unwrap();
    (0..3).for_each(|_| _ = trainer.step(&[&lesson()], Rates::new(0.002)).unwrap());
    trainer
}

/// In nats a token.
fn gap(
    trainer: &Trainer,
    choice: DeviceChoice,
    model: &Checkpoint,
    adapter: Option<&Adapter>,
) -> f32 {
    let Example::Sft { prompt, reply } = lesson() else { unreachable!() };
    let mut options = DeviceOptions::default();
    options.choice = choice;
    let device = block_on(Device::open(&options)).unwrap();
    let mut decoder =
        block_on(Decoder::load(&device, model, &Default::default(), |_, _| {})).unwrap();
    let adapter = adapter.map(|adapter| decoder.load_adapter(adapter).unwrap());
    let found =
        block_on(decoder.score(&[&prompt[..], &reply].concat(), prompt.len(), adapter)).unwrap();
    let expected = trainer.logprobs(&refs(&[lesson()])).unwrap().concat();
    found.iter().zip(expected).map(|(a, b)| (a - b).abs()).sum::<f32>() / found.len() as f32
}

#[test]
fn an_adapter_is_trained_against_the_rounded_base_that_runs_it() {
    for family in ["qwen2", "llama"] {
        let (start, rounded) =
            (adapter(family), checkpoint(family).with_quant(Dtype::Q4_0).unwrap());
        let trainer = trained(&rounded, Some(&start));
        let learned = trainer.adapter(&start, Default::default()).unwrap();
        // The CPU rounds activations to 8 bits.
        for (choice, bound) in [(DeviceChoice::Gpu, 0.005), (DeviceChoice::Cpu, 0.06)] {
            let gap = gap(&trainer, choice, &rounded, Some(&learned));
            assert!(gap < bound, "{family} on the {choice}: {gap}");
        }
        assert!(gap(&trainer, DeviceChoice::Cpu, &checkpoint(family), Some(&learned)) > 0.15);
        assert!(gap(&trainer, DeviceChoice::Cpu, &rounded, Some(&start)) > 0.15);
    }
}

#[test]
fn fully_tuned_weights_run_on_the_engine_at_f16() {
    for family in ["qwen2", "llama"] {
        let trainer = trained(&checkpoint(family), None);
        let tuned = checkpoint(family).with_tensors(trainer.weights(Dtype::F16).unwrap()).unwrap();
        assert!(gap(&trainer, DeviceChoice::Cpu, &tuned, None) < 0.005);
        assert!(gap(&trainer, DeviceChoice::Cpu, &checkpoint(family), None) > 0.15);
    }
}
