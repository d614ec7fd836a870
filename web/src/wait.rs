//! The default model, and how long a question will take, from a probe of the device.

use hopscotch_model::{DecoderConfig, Preset};
use serde::{Deserialize, Serialize};

use crate::choice::{LARGE_MODEL, SMALL_MODEL};

/// Tokens read and written for a two-hop question, by a checkpoint and by an untrained model,
/// whose prompts hold instructions and examples.
const TRAINED_TOKENS: [f64; 2] = [260.0, 45.0];
const UNTRAINED_TOKENS: [f64; 2] = [1500.0, 50.0];
/// The large model is the default only if it would answer in so many seconds,
const PATIENCE: f64 = 30.0;
/// and the device has so many gigabytes.
const MEMORY: f64 = 4.0;

/// How fast a device is, in weights met by a token each second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// In a prompt.
    pub reading: f64,
    /// In a reply.
    pub writing: f64,
}

/// What the browser says of its device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Machine {
    /// Whether a hardware GPU runs the model.
    pub hardware_gpu: bool,
    /// Whether it is a phone.
    pub phone: bool,
    /// Its memory in gigabytes, which only some browsers tell.
    pub memory: Option<f64>,
}

/// The weights that a token meets when it is read, and when it is written.
pub fn weights(shape: &DecoderConfig) -> [f64; 2] {
    let attention = 2 * (shape.heads + shape.kv_heads) * shape.head_dim;
    let layers = ((attention + 3 * shape.mlp_width) * shape.width) as f64 * shape.layers as f64;
    [layers, layers + shape.vocab as f64 * shape.width as f64]
}

impl Pace {
    /// The seconds that a two-hop question should take, if `model` is a preset.
    pub fn seconds(self, model: &str, trained: bool) -> Option<f64> {
        let [read, written] = weights(&Preset::find(model)?.shape()?);
        let [prompt, reply] = if trained { TRAINED_TOKENS } else { UNTRAINED_TOKENS };
        Some(prompt * read / self.reading + reply * written / self.writing)
    }

    /// The largest default that the machine runs comfortably.
    pub fn default_model(self, machine: Machine) -> &'static str {
        let is_roomy = !machine.phone && machine.memory.is_none_or(|memory| memory >= MEMORY);
        // Its checkpoint only decomposes, so most methods run it untrained.
        let is_quick = self.seconds(LARGE_MODEL, false).is_some_and(|it| it <= PATIENCE);
        if machine.hardware_gpu && is_roomy && is_quick { LARGE_MODEL } else { SMALL_MODEL }
    }
}

/// A wait in round words, since it is an estimate.
pub fn in_words(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..4 => "a few seconds".into(),
        seconds @ 4..90 => format!("about {} seconds", (seconds + 2) / 5 * 5),
        seconds => format!("about {} minutes", seconds.saturating_add(30) / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_large_model_needs_a_quick_gpu_and_room() {
        let [quick, slow] = [1e12, 1e10].map(|rate| Pace { reading: rate, writing: rate / 10.0 });
        let desktop = Machine { hardware_gpu: true, phone: false, memory: Some(8.0) };
        assert_eq!(quick.default_model(desktop), LARGE_MODEL);
        assert_eq!(slow.default_model(desktop), SMALL_MODEL);
        for machine in [
            Machine { phone: true, ..desktop },
            Machine { memory: Some(2.0), ..desktop },
            Machine { hardware_gpu: false, ..desktop },
        ] {
            assert_eq!(quick.default_model(machine), SMALL_MODEL);
        }
    }

    #[test]
    fn waits_are_round() {
        let words = [1.0, 18.4, 170.0].map(in_words);
        assert_eq!(words, ["a few seconds", "about 20 seconds", "about 3 minutes"]);
    }
}
