//! A tokenizer whose tokens are words, and a model that recites.

use std::cell::{Cell, RefCell};

use hopscotch_agent::{Call, Finish, Generation, Pack, Policy, Prompt, Result, Segment};
use hopscotch_data::Question;
use hopscotch_synth::{Demonstration, Student, Tokens};
use serde_json::json;

use crate::model::Model;
use crate::world::{LOOKUP, World, question};

const END: &str = "¶";

#[derive(Default)]
pub struct Pieces(RefCell<Vec<String>>);

impl Pieces {
    fn encode(&self, text: &str) -> Vec<u32> {
        let mut known = self.0.borrow_mut();
        let id = |piece: &str| {
            known.iter().position(|own| own == piece).unwrap_or_else(|| {
                known.push(piece.to_owned());
                known.len() - 1
            }) as u32
        };
        let (text, end) = text.strip_suffix(END).map_or((text, None), |text| (text, Some(END)));
        text.split_inclusive([' ', '>']).chain(end).map(id).collect()
    }

    pub fn decode(&self, ids: &[u32]) -> String {
        ids.iter().map(|&id| self.0.borrow()[id as usize].clone()).collect()
    }

    /// The last prompt and its reply, once each prompt is seen to extend the turn before.
    pub fn whole(&self, shown: &Demonstration) -> String {
        let mut so_far = Vec::new();
        for (prompt, reply) in &shown.turns {
            assert!(prompt.starts_with(&so_far), "{}", self.decode(prompt));
            so_far = [&prompt[..], reply].concat();
        }
        self.decode(&so_far)
    }
}

impl Tokens for Pieces {
    fn prompt(&self, prompt: &Prompt) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        for turn in &prompt.turns {
            ids.extend(self.text(&turn.segments)?);
            ids.push(self.end_of_turn()?);
        }
        Ok([ids, self.text(&prompt.reply_start)?].concat())
    }

    fn text(&self, segments: &[Segment]) -> Result<Vec<u32>> {
        let ids = segments.iter().flat_map(|segment| match segment {
            Segment::Template(text) | Segment::Text(text) => self.encode(text),
            Segment::Ids(ids) => ids.clone(),
        });
        Ok(ids.collect())
    }

    fn end_of_turn(&self) -> Result<u32> {
        Ok(self.encode(END)[0])
    }
}

/// Gives its replies in turn, ended as the engine would end them.
pub fn reciter(tokens: &Pieces, replies: &[impl AsRef<str>]) -> impl Policy {
    let place = Cell::new(0);
    Model(async move |call: Call| {
        let whole = replies[place.replace(place.get() + 1)].as_ref();
        let stop = call.stop.iter().find(|stop| whole.ends_with(*stop));
        let text = whole.trim_end_matches(stop.map_or(END, String::as_str));
        let mut reply =
            Generation::new(text, if stop.is_some() { Finish::Stop } else { Finish::End });
        reply.prompt_ids = tokens.prompt(&call.prompt).unwrap();
        (reply.ids, reply.stop) = (tokens.encode(whole), stop.cloned());
        reply
    })
}

pub fn student<'a>(pack: &'a Pack, world: &'a World, tokens: &'a Pieces) -> Student<'a> {
    Student { pack, retriever: Some(world), lookup: &LOOKUP, tokens }
}

/// A question of two hops, with `more` before its question mark.
pub fn bridge(more: &str) -> Question {
    let steps = json!([
        {"question": "Who directed Salt Harbour?", "answer": "Tomas Renn", "passage_id": "salt"},
        {"question": "Where was #1 born?", "answer": "Kessling", "passage_id": "renn"},
    ]);
    let text = format!("Where was the director of Salt Harbour born{more}?");
    question(&text, "Kessling", json!({"decomposition": steps, "supporting_ids": ["salt", "renn"]}))
}
