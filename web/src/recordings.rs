//! The recordings that ship with the page. `scripts/record` makes each from a real run.

use hopscotch_agent::Method;
use hopscotch_checkpoints::Shipped;

use crate::choice::{LARGE_MODEL, SMALL_MODEL};
use crate::lesson::Paper;
use crate::lesson_stage::LessonStage;

/// The sample's [`Map`](crate::map::Map).
pub const MAP: &str = "recordings/map.json";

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

const fn large(
    key: &'static str,
    label: &'static str,
    method: Method,
    question: &'static str,
) -> Example {
    Example { key, label, model: LARGE_MODEL, method, question }
}

/// The first plays when the page opens.
pub const EXAMPLES: [Example; 8] = [
    small(
        "two-hops",
        "Two hops",
        Method::Decompose,
        "In which town was the composer of Finlandia born?",
    ),
    large(
        "larger",
        "A larger model",
        Method::Decompose,
        "Which river flows through the birthplace of the composer of The Magic Flute?",
    ),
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
    large("answers", "Several answers", Method::Ambiguous, "Who directed a film called Dune?"),
    small("critic", "A critic", Method::Feedback, "In what year was the director of Vertigo born?"),
    small(
        "unknown",
        "Out of its depth",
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
    /// `model` untrained, and then each stage of its training to decompose.
    pub fn checkpoints(model: &str) -> Vec<Self> {
        let lineage = Shipped::furthest(model, Method::Decompose).map(Shipped::lineage);
        let names = lineage.into_iter().flatten().map(|it| Some(it.name));
        let variant = |checkpoint| Self { method: Method::Decompose, checkpoint };
        [None].into_iter().chain(names).map(variant).collect()
    }

    /// The small policy's answerer at each stage of a paper's training. Untrained, it can follow
    /// none of the multi-turn methods, so those begin at their warm-up.
    pub fn stages(paper: Paper) -> Vec<Self> {
        let method = match paper {
            Paper::AceSearcher => return Self::checkpoints(SMALL_MODEL),
            Paper::DrZero => Method::Search,
            _ => paper.method(),
        };
        let variant = |it: LessonStage| Self { method, checkpoint: Some(it.player.solver().name) };
        LessonStage::all(paper).into_iter().map(variant).collect()
    }

    /// No search, one search and hop by hop, each with the best checkpoint of `model`.
    pub fn methods(model: &str) -> Vec<Self> {
        let variant =
            |method| Self { method, checkpoint: Shipped::best(model, method).map(|it| it.name) };
        [Method::ClosedBook, Method::Rag, Method::Decompose].map(variant).into()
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

/// The [`AnswerHistory`](crate::answers::AnswerHistory) of [`Variant::stages`] on the sample's questions.
pub fn progress_file(paper: Paper) -> String {
    format!("recordings/progress-{}.json", paper.key())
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
    let mut files = vec![MAP.to_owned()];
    files.extend(Paper::ALL.map(progress_file));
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
            let checkpoint = Shipped::best(model, method).map(|it| it.name);
            assert_is(example.file(), question, model, Variant { method, checkpoint });
        }
        for (question, variant) in comparisons() {
            assert_is(variant.file(question), COMPARED[question].0, SMALL_MODEL, variant);
        }
        for paper in Paper::ALL {
            let recorded = read::<AnswerHistory>(&progress_file(paper)).checkpoints;
            let names = Variant::stages(paper).into_iter().map(Variant::name);
            assert!(recorded.len() > 1 && recorded.iter().map(|it| &it.name).eq(names));
        }
    }

    #[test]
    fn each_shipped_history_has_scores_and_curves() {
        for Shipped { name, .. } in Shipped::all() {
            let history = read(&format!("../crates/checkpoints/shipped/{name}/history.json"));
            let report = crate::history::Report::new(history).expect(name);
            assert!(!report.curves.is_empty() && !report.scores.is_empty(), "{name}");
        }
    }

    #[test]
    fn each_lesson_was_played_by_its_stages_checkpoints_and_ends_in_an_update() {
        for stage in LessonStage::of_every_paper() {
            let Lesson { group, update, .. } = read(&stage.file());
            let traces = group.traces();
            let by = [traces[0], traces[traces.len() - 1]].map(|it| it.origin.adapter.as_deref());
            assert_eq!(by, [stage.player, stage.player.solver()].map(|it| Some(it.name)));
            let compared = update.unwrap().checkpoints;
            assert_eq!(compared.each_ref().map(Option::as_deref), stage.compared());
        }
    }
}
