//! The default model, and how long a question will take, from a probe of the device.

use hopscotch_model::Preset;
use hopscotch_runtime::Pace;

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

impl Machine {
    /// The defaults that it runs comfortably at that pace, the largest first. The small one always does.
    pub fn default_models(self, pace: Option<Pace>) -> Vec<&'static str> {
        let pace = pace.filter(|_| self.hardware_gpu && !self.phone);
        let has = |gigabytes| self.memory.is_none_or(|memory| memory >= gigabytes);
        let models = [
            (Preset::LARGEST, has(8.0) && pace.is_some_and(|pace| pace.suits_largest)),
            (Preset::LARGE, has(4.0) && pace.is_some_and(Pace::suits_large)),
            (Preset::SMALL, true),
        ];
        models.into_iter().filter_map(|(name, suits)| suits.then_some(name)).collect()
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
    fn a_larger_model_needs_a_quicker_gpu_and_more_room() {
        let pace = |rate: f64| {
            Some(Pace {
                reading: rate,
                writing: rate / 10.0,
                latency: 0.0,
                suits_largest: rate > 5e11,
            })
        };
        let desktop = Machine { hardware_gpu: true, phone: false, memory: Some(8.0) };
        for (machine, rate, model) in [
            (desktop, 1e12, "smollm3-3b"),
            (desktop, 2e11, "smollm2-1.7b"),
            (desktop, 1e10, "smollm2-135m"),
            (Machine { memory: Some(4.0), ..desktop }, 1e12, "smollm2-1.7b"),
            (Machine { memory: Some(2.0), ..desktop }, 1e12, "smollm2-135m"),
            (Machine { phone: true, ..desktop }, 1e12, "smollm2-135m"),
            (Machine { hardware_gpu: false, ..desktop }, 1e12, "smollm2-135m"),
        ] {
            assert_eq!(machine.default_models(pace(rate))[0], model, "{machine:?} {rate}");
        }
    }

    #[test]
    fn waits_are_round() {
        let words = [1.0, 18.4, 170.0].map(in_words);
        assert_eq!(words, ["a few seconds", "about 20 seconds", "about 3 minutes"]);
    }
}
