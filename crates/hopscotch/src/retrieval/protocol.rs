//! Search-R1's `POST /retrieve`, as its client and its server write it.

use hopscotch_agent::Passage;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const PATH: &str = "/retrieve";

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub queries: Vec<String>,
    /// With none or 0, the server chooses.
    pub topk: Option<usize>,
    #[serde(default)]
    pub return_scores: bool,
}

#[derive(Deserialize)]
pub struct Reply {
    /// A list for each query, best first.
    pub result: Vec<Vec<Hit>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Hit {
    Scored { document: Document, score: f32 },
    Bare(Document),
}

#[derive(Serialize, Deserialize)]
pub struct Document {
    /// A string or a number. A BM25 server gives none.
    #[serde(default)]
    id: Value,
    /// A line with the title, then the text.
    contents: String,
}

impl Hit {
    pub fn new(passage: Passage, with_score: bool) -> Self {
        // Search-R1 takes the first line for the title, so there is one even when it is empty.
        let contents = format!("\"{}\"\n{}", passage.title.replace('\n', " "), passage.text);
        let document = Document { id: passage.id.into(), contents };
        match with_score {
            true => Self::Scored { document, score: passage.score },
            false => Self::Bare(document),
        }
    }

    pub fn into_passage(self) -> Passage {
        let (Document { id, contents }, score) = match self {
            Self::Scored { document, score } => (document, score),
            Self::Bare(document) => (document, 0.0),
        };
        let id = match id {
            Value::String(id) => id,
            Value::Null => crate::cache::key([&contents]),
            other => other.to_string(),
        };
        Passage::from_contents(id, &contents).with_score(score)
    }
}
