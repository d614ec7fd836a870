//! The engine's log-probabilities against the trainer's, after training.

use hopscotch_engine::{Decoder, Device, DeviceChoice, DeviceOptions};
use hopscotch_grad::{Example, Hardware, Optimiser, Rates, Trainer};
use hopscotch_model::{Adapter, Checkpoint, Dtype};
use pollster::block_on;

use crate::{adapter, checkpoint, cpu, flatten, gpu, random_examples, refs, relative_error};

fn example() -> Example {
    Example::Sft { prompt: (1..40).collect(), reply: (0..40).map(|it| it * 7).collect() }
}

fn trained(hardware: &Hardware, base: &Checkpoint, adapter: Option<&Adapter>) -> Trainer {
    let mut trainer = Trainer::new(hardware, base, adapter, Optimiser::AdamW).unwrap();
    (0..3).for_each(|_| _ = trainer.step(&[&example()], Rates::new(0.002)).unwrap());
    trainer
}

/// In nats a token.
fn gap(
    trainer: &Trainer,
    choice: DeviceChoice,
    model: &Checkpoint,
    adapter: Option<&Adapter>,
) -> f32 {
    let Example::Sft { prompt, reply } = example() else { unreachable!() };
    let options = DeviceOptions { choice, ..Default::default() };
    let device = block_on(Device::open(&options)).unwrap();
    let mut decoder =
        block_on(Decoder::load(&device, model, &Default::default(), |_, _| {})).unwrap();
    let adapter = adapter.map(|adapter| decoder.load_adapter(adapter).unwrap());
    let found =
        block_on(decoder.score(&[&prompt[..], &reply].concat(), prompt.len(), adapter)).unwrap();
    let expected = trainer.logprobs(&refs(&[example()])).unwrap().concat();
    found.iter().zip(expected).map(|(a, b)| (a - b).abs()).sum::<f32>() / found.len() as f32
}

#[test]
fn an_adapter_is_trained_against_the_rounded_base_that_runs_it() {
    for family in ["qwen2", "llama"] {
        let (start, rounded) =
            (adapter(family), checkpoint(family).with_quant(Dtype::Q4_0).unwrap());
        // The CPU rounds activations to 8 bits.
        for (hardware, choice, bound) in
            [(gpu(), DeviceChoice::Gpu, 0.005), (cpu(), DeviceChoice::Cpu, 0.06)]
        {
            let trainer = trained(&hardware, &rounded, Some(&start));
            let learned = trainer.adapter(&start, Default::default()).unwrap();
            let own = gap(&trainer, choice, &rounded, Some(&learned));
            assert!(own < bound, "{family} on the {choice}: {own}");
            assert!(gap(&trainer, choice, &checkpoint(family), Some(&learned)) > 0.15);
            assert!(gap(&trainer, choice, &rounded, Some(&start)) > 0.15);
        }
    }
}

/// The GPU multiplies the same rounded weights as floats, which is what PyTorch's numbers check.
#[test]
fn the_cpus_integer_products_give_nearly_the_gradients_of_floats() {
    let examples = random_examples(3, 6);
    for (family, quant) in [
        ("qwen2", Dtype::Q4_0),
        ("llama", Dtype::Q8_0),
        ("smollm3", Dtype::Q4_0),
        ("qwen3", Dtype::Q4_0),
    ] {
        let base = checkpoint(family).with_quant(quant).unwrap();
        let [integers, floats] = [cpu(), gpu()].map(|hardware| {
            let trainer = Trainer::new(&hardware, &base, Some(&adapter(family)), Optimiser::AdamW);
            flatten(&trainer.unwrap().gradients(&refs(&examples)).unwrap().1)
        });
        let error = relative_error(&integers, &floats);
        println!("{family} at {quant}: {error:.3}");
        assert!(error > 1e-4, "{family}: nothing was rounded");
        assert!(error < 0.1, "{family} at {quant}: {error}");
    }
}

#[test]
fn fully_tuned_weights_run_on_the_engine_at_f16() {
    for family in ["qwen2", "llama", "smollm3", "qwen3"] {
        let trainer = trained(&cpu(), &checkpoint(family), None);
        let tuned = checkpoint(family).with_tensors(trainer.weights(Dtype::F16).unwrap()).unwrap();
        assert!(gap(&trainer, DeviceChoice::Cpu, &tuned, None) < 0.005);
        assert!(gap(&trainer, DeviceChoice::Cpu, &checkpoint(family), None) > 0.15);
    }
}
