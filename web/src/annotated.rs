//! A trace with what the page needs to explain it. Saved, it is still a trace that the CLI reads.

use hopscotch_agent::{Generation, Passage, Trace};
use serde::{Deserialize, Serialize};

use crate::map::Point;

/// A finished episode. Any trace reads as one with no notes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnnotatedTrace {
    /// The episode, whose version is the file's.
    #[serde(flatten)]
    pub trace: Trace,
    /// What the trace leaves out.
    #[serde(default)]
    pub notes: Notes,
}

/// What only the model's tokenizer and the retriever could tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// The tokens of the prompts and replies.
    pub glossary: Glossary,
    /// One for each hop, in order.
    pub searches: Vec<Search>,
    /// The table that `program` read.
    pub document: Option<String>,
    /// What the visitor changed.
    pub edits: Edits,
    /// What its tokens were sampled with, unless each was the likeliest.
    pub seed: Option<u32>,
}

/// A visitor's changes to an episode.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    /// Steps that replace the model's plan, unless there are none.
    pub plan: Vec<String>,
    /// Passages that no search finds from this hop on, by id.
    pub struck: Vec<(u32, String)>,
}

/// One hop's search, beyond the passages that the model read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    /// Best first.
    pub ranked: Vec<Ranked>,
}

/// A result of a search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranked {
    /// The passage's id.
    pub id: String,
    /// Its title.
    pub title: String,
    /// Comparable only within one search.
    pub score: f32,
    /// Its place on the map, if the map is of a sample of the index that lacks it.
    #[serde(default)]
    pub at: Option<Point>,
}

/// The bytes of some tokens, sorted by id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Glossary(Vec<(u32, Vec<u8>)>);

impl From<&Passage> for Ranked {
    fn from(Passage { id, title, score, .. }: &Passage) -> Self {
        Self { id: id.clone(), title: title.clone(), score: *score, at: None }
    }
}

impl Notes {
    /// Adds the notes on a later event.
    pub fn extend(&mut self, later: Self) {
        later.glossary.0.into_iter().for_each(|(id, bytes)| self.glossary.add(id, || bytes));
        self.searches.extend(later.searches);
    }
}

impl Glossary {
    fn place(&self, id: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&id, |entry| entry.0)
    }

    fn add(&mut self, id: u32, bytes: impl FnOnce() -> Vec<u8>) {
        if let Err(place) = self.place(id) {
            self.0.insert(place, (id, bytes()));
        }
    }

    /// Adds the tokens of a reply and its prompt.
    pub fn learn(&mut self, reply: &Generation, bytes_of: impl Fn(u32) -> Vec<u8>) {
        for &id in reply.prompt_ids.iter().chain(&reply.ids) {
            self.add(id, || bytes_of(id));
        }
    }

    /// Each token's text, or `None` if there are no tokens or one is unknown. A character that
    /// spans several goes to the last.
    pub fn spell(&self, ids: &[u32]) -> Option<Vec<String>> {
        let mut held = Vec::new();
        let spell = |&id: &u32| {
            held.extend(&self.0[self.place(id).ok()?].1);
            let unfinished = str::from_utf8(&held).err().filter(|it| it.error_len().is_none());
            let whole = unfinished.map_or(held.len(), |error| error.valid_up_to());
            Some(String::from_utf8_lossy(&held.drain(..whole).collect::<Vec<u8>>()).into_owned())
        };
        ids.iter().map(spell).collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use hopscotch_agent::Finish;

    use super::*;

    #[test]
    fn a_character_in_two_tokens_is_spelt_once_and_an_unknown_token_spoils_the_text() {
        let mut reply = Generation::new("", Finish::End);
        reply.ids = "Hä".bytes().map(u32::from).collect();
        let mut glossary = Glossary::default();
        glossary.learn(&reply, |id| vec![id as u8]);
        assert_eq!(glossary.spell(&reply.ids).unwrap(), ["H", "", "ä"]);
        assert_eq!([glossary.spell(&[72, 1]), glossary.spell(&[])], [None, None]);
    }

    #[test]
    fn a_trace_reads_as_an_annotated_one_and_back() {
        let line = include_str!("../../tests/fixtures/run.v1/dev/step-120.jsonl").lines().next();
        let line: serde_json::Value = serde_json::from_str(line.unwrap()).unwrap();
        let mut annotated: AnnotatedTrace = serde_json::from_value(line["trace"].clone()).unwrap();
        annotated.notes.edits.struck.push((2, "b21".into()));
        let saved = serde_json::to_string(&annotated).unwrap();
        assert_eq!(serde_json::from_str::<AnnotatedTrace>(&saved).unwrap(), annotated);
        assert_eq!(serde_json::from_str::<Trace>(&saved).unwrap(), annotated.trace);
    }
}
