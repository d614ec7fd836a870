//! The recordings that ship with the page. Each is of a real run, and `scripts/record` remakes all
//! but the lessons'.

use hopscotch_agent::Method;
use hopscotch_checkpoints::Shipped;

use crate::choice::{LARGE_MODEL, SMALL_MODEL};
use crate::lesson_stage::LessonStage;

/// The sample's [`Map`](crate::map::Map).
pub const MAP: &str = "recordings/map.json";

/// The [`AnswerHistory`](crate::answers::AnswerHistory) of the small model's [`Variant::checkpoints`]
/// on some of the sample's questions.
pub const PROGRESS: &str = "recordings/progress.json";

/// An example of the Ask view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Example {
    /// Its name in an address.
    pub key: &'static str,
    /// What it shows.
    pub label: &'static str,
    /// The preset that was recorded, with its best checkpoint.
    pub model: &'static str,
    /// How it answers.
    pub method: Method,
    /// What it was asked.
    pub question: &'static str,
}

/// The table of the `program` example. Its figures are invented.
pub const TABLE: &str =
    "Year | Visitors | Tickets sold\n2021 | 1200 | 800\n2022 | 1500 | 950\n2023 | 2100 | 1400";

const fn small(
    key: &'static str,
    label: &'static str,
    method: Method,
    question: &'static str,
) -> Example {
    Example { key, label, model: SMALL_MODEL, method, question }
}

/// The first plays when the page opens.
pub const EXAMPLES: [Example; 8] = [
    small(
        "two-hops",
        "Two hops",
        Method::Decompose,
        "In which town was the composer of Finlandia born?",
    ),
    Example {
        model: LARGE_MODEL,
        ..small(
            "larger",
            "A larger model",
            Method::Decompose,
            "Which river flows through the birthplace of the composer of The Magic Flute?",
        )
    },
    small(
        "comparison",
        "A comparison",
        Method::Decompose,
        "Who was born earlier, Charles Darwin or Louis Pasteur?",
    ),
    small("claim", "A claim", Method::Verify, "The director of Jaws was born in Cincinnati."),
    small(
        "table",
        "A table",
        Method::Program,
        "By what percentage did visitors grow from 2021 to 2022?",
    ),
    small("answers", "Several answers", Method::Ambiguous, "Who composed the opera La bohème?"),
    small("critic", "A critic", Method::Feedback, "In what year was the director of Vertigo born?"),
    small(
        "unknown",
        "Not in the documents",
        Method::Decompose,
        "Where was the director of Parasite born?",
    ),
];

/// The questions of the Compare view, each with its right answer.
pub const COMPARED: [(&str, &str); 2] = [
    ("Which city is the birthplace of the architect of the Sydney Opera House?", "Copenhagen"),
    ("In what year was the director of Vertigo born?", "1899"),
];

/// One side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    /// How it answers.
    pub method: Method,
    /// None is the untrained model.
    pub checkpoint: Option<&'static str>,
}

impl Example {
    /// Its [`AnnotatedTrace`](crate::annotated::AnnotatedTrace).
    pub fn file(&self) -> String {
        format!("recordings/ask-{}.json", self.key)
    }
}

impl Variant {
    /// `method`, with the best checkpoint of `model` for it.
    pub fn best(model: &str, method: Method) -> Self {
        Self { method, checkpoint: Shipped::best(model, method).map(|it| it.name) }
    }

    /// Hop by hop: `model` untrained, and then with its checkpoint if it has one.
    pub fn checkpoints(model: &str) -> Vec<Self> {
        let best = Self::best(model, Method::Decompose);
        let mut variants = vec![Self { checkpoint: None, ..best }, best];
        variants.dedup();
        variants
    }

    /// No search, one search and hop by hop.
    pub fn methods(model: &str) -> Vec<Self> {
        [Method::ClosedBook, Method::Rag, Method::Decompose].map(|it| Self::best(model, it)).into()
    }

    /// What its checkpoint is called.
    pub fn name(self) -> &'static str {
        self.checkpoint.unwrap_or("untrained")
    }

    /// Its [`AnnotatedTrace`](crate::annotated::AnnotatedTrace) on the question at that place in [`COMPARED`].
    pub fn file(self, question: usize) -> String {
        format!("recordings/compare-{}-{}-{}.json", question + 1, self.method, self.name())
    }
}

/// A shipped checkpoint's [`History`](hopscotch_formats::History).
pub fn history_file(shipped: &Shipped) -> String {
    format!("checkpoints/{}/history.json", shipped.name)
}

/// The place in [`COMPARED`] and the variant of each recorded comparison.
pub fn comparisons() -> Vec<(usize, Variant)> {
    let mut variants = Variant::checkpoints(SMALL_MODEL);
    let methods = Variant::methods(SMALL_MODEL);
    variants.retain(|variant| !methods.contains(variant));
    variants.extend(methods);
    (0..COMPARED.len()).flat_map(|place| variants.iter().map(move |&it| (place, it))).collect()
}

/// Every file that the views read.
pub fn files() -> Vec<String> {
    let mut files = vec![MAP.to_owned(), PROGRESS.to_owned()];
    files.extend(EXAMPLES.iter().map(Example::file));
    files.extend(comparisons().into_iter().map(|(question, it)| it.file(question)));
    files.extend(LessonStage::of_every_paper().map(LessonStage::file));
    files.extend(Shipped::all().iter().map(history_file));
    files
}

#[cfg(test)]
mod tests {
    use serde::de::DeserializeOwned;

    use super::*;
    use crate::{annotated::AnnotatedTrace, answers::AnswerHistory, lesson::Lesson};

    fn read<T: DeserializeOwned>(file: &str) -> T {
        let path = format!("{}/../public/{file}", env!("CARGO_MANIFEST_DIR"));
        serde_json::from_slice(&std::fs::read(path).expect("run scripts/record")).expect(file)
    }

    #[test]
    fn each_recording_is_of_the_question_and_the_checkpoint_that_the_page_says() {
        let assert_is = |file: String, question, model, Variant { method, checkpoint }| {
            let AnnotatedTrace { trace, notes } = read(&file);
            assert_eq!((&*trace.question, trace.method), (question, method), "{file}");
            assert_eq!(
                (&*trace.origin.model, trace.origin.adapter.as_deref()),
                (model, checkpoint)
            );
            assert!(trace.generations().all(|it| notes.glossary.spell(&it.prompt_ids).is_some()));
        };
        for example @ Example { model, method, question, .. } in EXAMPLES {
            assert_is(example.file(), question, model, Variant::best(model, method));
        }
        for (question, variant) in comparisons() {
            assert_is(variant.file(question), COMPARED[question].0, SMALL_MODEL, variant);
        }
        let recorded = read::<AnswerHistory>(PROGRESS).checkpoints;
        let names = Variant::checkpoints(SMALL_MODEL).into_iter().map(Variant::name);
        assert!(recorded.iter().map(|it| &it.name).eq(names));
    }

    #[test]
    fn each_example_shows_what_its_label_says() {
        for example @ Example { key, method, .. } in EXAMPLES {
            let trace = read::<AnnotatedTrace>(&example.file()).trace;
            assert_eq!(trace.is_declined(), key == "unknown", "{key}");
            assert_eq!(trace.answers().len() > 1, key == "answers", "{key}");
            assert!(
                trace.is_declined() || !method.searches() || !trace.citations().is_empty(),
                "{key}"
            );
        }
    }

    #[test]
    fn each_shipped_history_has_curves_and_any_scores_that_its_recipe_asked_for() {
        for Shipped { name, .. } in Shipped::all() {
            let folder = format!("../crates/checkpoints/shipped/{name}");
            let recipe = std::fs::read_to_string(format!("{folder}/recipe.toml"));
            let history = read(&format!("{folder}/history.json"));
            let report = crate::history::Report::new(history).expect(name);
            assert!(!report.curves.is_empty(), "{name}");
            assert_eq!(report.scores.is_empty(), !recipe.unwrap().contains("[dev]"), "{name}");
        }
    }

    #[test]
    fn each_lesson_was_played_by_its_stages_checkpoint_and_ends_in_an_update() {
        for stage in LessonStage::of_every_paper() {
            let Lesson { group, update, .. } = read(&stage.file());
            assert_eq!(group.traces()[0].origin.adapter.as_deref(), Some(stage.player));
            assert!(update.unwrap().checkpoints.contains(&Some(stage.player.into())));
        }
    }
}
