//! What the page offers: models, and questions to try.

use hopscotch_model::{Config, Preset};

use crate::readable_size;

/// The default on a hardware GPU.
pub const LARGE_MODEL: &str = Preset::LARGE;
/// The default everywhere else.
pub const SMALL_MODEL: &str = Preset::SMALL;
/// The model behind the sample index's vectors.
pub const EMBEDDER: &str = Preset::EMBEDDER;

/// Questions of the sample, each with its kind.
pub const EXAMPLES: [(&str, &str); 4] = [
    ("In what year was the studio that made Spirited Away founded?", "2 hops"),
    ("In which town was the composer of Finlandia born?", "2 hops"),
    ("Who was born earlier, Charles Darwin or Louis Pasteur?", "comparison"),
    ("In which city was the author of the novel behind Blade Runner born?", "3 hops"),
];

/// The presets that can answer questions.
pub fn policies() -> impl Iterator<Item = &'static Preset> {
    Preset::all().iter().filter(|preset| matches!(preset.config(), Config::Decoder(_)))
}

/// What a visitor should know before downloading `model`.
pub fn caution(model: &str, hardware_gpu: bool) -> Vec<String> {
    const LARGE: u64 = 500_000_000;
    let Some(preset) = Preset::find(model) else { return Vec::new() };
    let mut cautions = Vec::from_iter(licence_caution(model));
    if preset.weight_bytes() > LARGE {
        let slow = if hardware_gpu { "" } else { " Without a GPU, a question takes many minutes." };
        let size = readable_size(preset.weight_bytes());
        cautions.push(format!(
            "It needs over {size} of memory, which may be too much for a phone.{slow}"
        ));
    } else {
        cautions
            .push(format!("A model this small is often wrong. With a GPU, choose {LARGE_MODEL}."));
    }
    cautions
}

/// What a visitor must be told about a preset's licence, which also binds what is trained from it.
pub fn licence_caution(preset: &str) -> Option<String> {
    let preset = Preset::find(preset).filter(|preset| preset.non_commercial)?;
    Some(format!("This model is not for commercial use. Its licence: {}.", preset.licence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_examples_are_questions_of_the_sample() {
        let sample = include_str!("../../crates/runtime/sample/questions.jsonl");
        for (question, _) in EXAMPLES {
            assert!(sample.contains(&format!("\"{question}\"")), "{question}");
        }
    }

    #[test]
    fn the_defaults_are_on_offer_and_the_embedder_is_not() {
        let offered = |name| policies().any(|preset| preset.name == name);
        assert!(offered(LARGE_MODEL) && offered(SMALL_MODEL));
        assert!(Preset::find(EMBEDDER).is_some() && !offered(EMBEDDER));
    }

    #[test]
    fn the_3b_comes_with_its_licence_and_its_memory() {
        let cautions = caution("qwen2.5-3b", true).concat();
        assert!(cautions.contains("not for commercial use") && cautions.contains("GB of memory"));
    }
}
