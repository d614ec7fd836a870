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
pub struct Contender {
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

impl Contender {
    /// `model` untrained, and then each stage of its training to decompose.
    pub fn checkpoints(model: &str) -> Vec<Self> {
        let lineage = Shipped::furthest(model, Method::Decompose).map(Shipped::lineage);
        let names = lineage.into_iter().flatten().map(|it| Some(it.name));
        let contender = |checkpoint| Self { method: Method::Decompose, checkpoint };
        [None].into_iter().chain(names).map(contender).collect()
    }

    /// The small policy's answerer at each stage of a paper's training. Untrained, it can follow
    /// none of the multi-turn methods, so those begin at their warm-up.
    pub fn stages(paper: Paper) -> Vec<Self> {
        let method = match paper {
            Paper::AceSearcher => return Self::checkpoints(SMALL_MODEL),
            Paper::DrZero => Method::Search,
            _ => paper.method(),
        };
        let contender =
            |it: LessonStage| Self { method, checkpoint: Some(it.player.solver().name) };
        LessonStage::all(paper).into_iter().map(contender).collect()
    }

    /// No search, one search and hop by hop, each with the best checkpoint of `model`.
    pub fn methods(model: &str) -> Vec<Self> {
        let contender =
            |method| Self { method, checkpoint: Shipped::best(model, method).map(|it| it.name) };
        [Method::ClosedBook, Method::Rag, Method::Decompose].map(contender).into()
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

/// The [`AnswerHistory`](crate::answers::AnswerHistory) of [`Contender::stages`] on the sample's questions.
pub fn progress_file(paper: Paper) -> String {
    format!("recordings/progress-{}.json", paper.key())
}

/// A shipped checkpoint's [`History`](hopscotch_formats::History).
pub fn history_file(shipped: &Shipped) -> String {
    format!("checkpoints/{}/history.json", shipped.name)
}

/// The place in [`COMPARED`] and the contender of each recorded comparison.
pub fn comparisons() -> Vec<(usize, Contender)> {
    let mut contenders = Contender::checkpoints(SMALL_MODEL);
    let methods = Contender::methods(SMALL_MODEL);
    contenders.retain(|contender| !methods.contains(contender));
    contenders.extend(methods);
    (0..COMPARED.len()).flat_map(|place| contenders.iter().map(move |&it| (place, it))).collect()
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
        let assert_is = |file: String, question, model, Contender { method, checkpoint }| {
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
            assert_is(example.file(), question, model, Contender { method, checkpoint });
        }
        for (question, contender) in comparisons() {
            assert_is(contender.file(question), COMPARED[question].0, SMALL_MODEL, contender);
        }
        for paper in Paper::ALL {
            let recorded = read::<AnswerHistory>(&progress_file(paper)).checkpoints;
            let names = Contender::stages(paper).into_iter().map(Contender::name);
            assert!(recorded.len() > 1 && recorded.iter().map(|it| &it.name).eq(names));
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
