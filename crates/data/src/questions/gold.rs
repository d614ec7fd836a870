//! How a set says that its answer is reached: steps, triples, facts, workings and programs.

use serde_json::Value;

use super::values::{at, items, text, texts};
use super::{Paragraph, Question};

/// A question's worked solution. What the set lacks, or has in an unknown form, is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gold {
    /// How many hops the set says that it takes.
    pub hops: Option<u64>,
    /// The sub-questions, in which `#k` is the answer to the k-th (`decomposition`).
    pub steps: Vec<GoldStep>,
    /// Subject, relation and object (2Wiki's `evidences`).
    pub triples: Vec<[String; 3]>,
    /// Sentences from which the answer follows (StrategyQA's `facts`).
    pub facts: Vec<String>,
    /// A claim's evidence, with the sentences of each article joined (FEVEROUS's `evidence`).
    pub evidence: Vec<Paragraph>,
    /// A line of working a step, with its sums as `<<2*3=6>>` (GSM8K's `solution`).
    pub solution: Option<String>,
    /// An arithmetic expression (TAT-QA's `derivation`).
    pub derivation: Option<String>,
    /// Python, or FinQA's `subtract(5, 3), divide(#0, 3)`.
    pub program: Option<String>,
}

/// One step of a decomposition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GoldStep {
    /// A question, or MuSiQue's `subject >> relation`.
    pub question: String,
    /// Its answer, which in GSM8K is a line of working.
    pub answer: Option<String>,
    /// The corpus passage that holds the answer.
    pub passage_id: Option<String>,
    /// The program that computes the answer, in either form of [`Gold::program`].
    pub program: Option<String>,
}

impl Question {
    /// The worked solution in its metadata.
    pub fn gold(&self) -> Gold {
        let field = |key| at(&self.metadata, key);
        let triple = |value| texts(value)?.try_into().ok();
        Gold {
            hops: field("hops").as_u64(),
            steps: all(field("decomposition"), step),
            triples: all(field("evidences"), triple),
            facts: all(field("facts"), filled),
            evidence: evidence(field("evidence"), self.line),
            solution: filled(field("solution")),
            derivation: filled(field("derivation")),
            program: filled(field("program")),
        }
    }
}

/// Every item or none, since a solution with a step missing is a wrong one.
fn all<'a, T>(list: &'a Value, read: impl Fn(&'a Value) -> Option<T>) -> Vec<T> {
    items(list).iter().map(read).collect::<Option<_>>().unwrap_or_default()
}

fn filled(value: &Value) -> Option<String> {
    text(value).filter(|text| !text.is_empty())
}

fn step(value: &Value) -> Option<GoldStep> {
    Some(GoldStep {
        question: filled(value.get("question").unwrap_or(value))?,
        answer: filled(&value["answer"]),
        passage_id: filled(&value["passage_id"]),
        program: filled(&value["program"]),
    })
}

fn evidence(sentences: &Value, line: usize) -> Vec<Paragraph> {
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    for (title, text) in all(sentences, |item| Some((text(&item["title"])?, text(&item["text"])?)))
    {
        match paragraphs.iter_mut().find(|paragraph| paragraph.title == title) {
            Some(paragraph) => paragraph.text.extend([" ", &text]),
            None => paragraphs.push(Paragraph { title, text, supporting: true, line }),
        }
    }
    paragraphs
}
