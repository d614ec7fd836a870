//! A question in FlashRAG's form, pointing into the corpus.

use std::collections::HashMap;

use anyhow::Result;
use hopscotch_data::Question;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::corpus::PassagePool;

#[derive(Serialize)]
pub struct Record {
    id: String,
    question: String,
    golden_answers: Vec<String>,
    metadata: Map<String, Value>,
}

/// What the questions of one file have in common.
pub struct Origin<'a> {
    pub id_prefix: String,
    pub source_split: &'a str,
    /// Passage ids by title, for a set whose evidence is another's paragraphs.
    pub borrowed: HashMap<String, String>,
}

impl Record {
    /// Moves the question's paragraphs to the corpus.
    pub fn new(question: Question, origin: &Origin, corpus: &mut PassagePool) -> Result<Self> {
        let Question {
            id,
            question,
            golden_answers,
            paragraphs,
            supporting_titles,
            mut metadata,
            ..
        } = question;
        let ids = paragraphs.iter().map(|paragraph| corpus.add(&paragraph.title, &paragraph.text));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        // A title can have several supporting paragraphs, and distractors too.
        let ids_of = |title: &str| -> Vec<&String> {
            let own = paragraphs.iter().zip(&ids).filter(|(p, _)| p.supporting && p.title == title);
            own.filter_map(|(_, id)| id.as_ref()).chain(origin.borrowed.get(title)).collect()
        };
        let supporting: Vec<_> = supporting_titles.iter().map(|title| ids_of(title)).collect();
        // Recall over part of the evidence would flatter a retriever.
        if !supporting.is_empty() && supporting.iter().all(|ids| !ids.is_empty()) {
            let supporting = distinct(supporting.concat());
            metadata.entry("hops").or_insert(supporting.len().into());
            metadata.insert("supporting_ids".into(), json!(supporting));
        }
        if !ids.is_empty() {
            metadata.insert("context_ids".into(), json!(distinct(ids.iter().flatten())));
        }
        link(&mut metadata, "supporting_facts", |fact| {
            ids_of(fact.get("title")?.as_str()?).first().copied()
        });
        link(&mut metadata, "decomposition", |hop| {
            let index = hop.remove("paragraph_support_idx")?.as_u64()?;
            ids.get(usize::try_from(index).ok()?)?.as_ref()
        });
        metadata.insert("source_split".into(), origin.source_split.into());
        Ok(Self { id: format!("{}_{id}", origin.id_prefix), question, golden_answers, metadata })
    }

    pub fn has_evidence(&self) -> bool {
        self.metadata.contains_key("supporting_ids")
    }
}

/// Gives a `passage_id` to each object in the list `key` that `find` has one for.
fn link<'a>(
    metadata: &mut Map<String, Value>,
    key: &str,
    find: impl Fn(&mut Map<String, Value>) -> Option<&'a String>,
) {
    let items = metadata.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
    for item in items.filter_map(Value::as_object_mut) {
        if let Some(id) = find(item) {
            item.insert("passage_id".into(), id.as_str().into());
        }
    }
}

fn distinct<'a>(ids: impl IntoIterator<Item = &'a String>) -> Vec<&'a String> {
    let mut kept = Vec::new();
    for id in ids {
        if !kept.contains(&id) {
            kept.push(id);
        }
    }
    kept
}
