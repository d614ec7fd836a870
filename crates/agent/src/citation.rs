//! The quote that an answer rests on.

use hopscotch_data::has_words;
use serde::{Deserialize, Serialize};

use crate::hit::{Hit, Sentence};
use crate::lists::list_at;
use crate::metrics::is_yes_or_no;
use crate::words::{Word, words};

/// A quote, and where it stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Citation {
    /// A literal span of `context`.
    pub quote: String,
    /// The passage's file and page, or its address. May be empty.
    pub source: String,
    /// The passage's title.
    pub title: String,
    /// The passage's id.
    pub id: String,
    /// The passage's text as the index has it, which the model may have read only part of.
    pub context: String,
    /// The hop that read it; 0 for a document that was given with the question.
    pub hop: u32,
}

impl Citation {
    /// Widens the quote to the whole of any list that it ends in, or leads into. Bullets with no
    /// lead-in are alternatives rather than steps, and are left out.
    pub(crate) fn complete_list(&mut self) {
        let Some(start) = self.context.find(&self.quote) else { return };
        let list = list_at(&self.context, (start + self.quote.len()).saturating_sub(1));
        if let Some(list) =
            list.filter(|it| !self.context[it.clone()].trim_start().starts_with('-'))
        {
            self.quote = self.context[start.min(list.start)..list.end].into();
        }
    }
}

/// A citation, and the reranker's log-odds that it answers its hop.
pub(crate) type Cited = (Citation, Option<f32>);

/// The share of a sentence's words, or of the model's quote's, that the two must have in common.
const LEAST_OVERLAP: f32 = 0.7;

/// The sentences of `hits` that `answer` rests on. What the model `quoted` only points at them, so a
/// quote that it altered or made up is never shown.
pub(crate) fn cite(hits: &[Hit], answer: &str, quoted: Option<&str>) -> Option<Cited> {
    let is_verdict = is_yes_or_no(answer);
    let pointed = quoted.and_then(|quoted| pointed_at(hits, quoted));
    let has_answer = |(it, _): &Cited| is_verdict || has_words(&it.quote, answer);
    // A model may word a name or a unit in its own way, but not a figure.
    let has_part = |(it, _): &Cited| {
        let said = words(&it.quote).into_iter().chain(words(&it.title)).collect::<Vec<_>>();
        let own = words(answer);
        let (figures, rest): (Vec<_>, Vec<_>) = (own.iter().filter(|word| word.is_content()))
            .partition(|word| word.lower.contains(char::is_numeric));
        let alike = rest.iter().filter(|word| said.iter().any(|it| it.is_like(word))).count();
        figures.iter().all(|word| has_words(&it.quote, &word.lower))
            && (!figures.is_empty() || 2 * alike > rest.len())
    };
    if is_verdict && quoted.is_none() {
        return best(hits, |_, _| true);
    }
    let holding =
        || best(hits, |hit, sentence| !is_verdict && has_words(hit.text(sentence), answer));
    let titled = || best(hits, |hit, _| !is_verdict && has_words(&hit.passage.title, answer));
    // "Wednesdays" for "Wednesday".
    let inflected = || {
        let own = words(answer);
        if is_verdict || !own.iter().any(Word::is_content) {
            return None;
        }
        let is_said = |run: &[Word]| run.iter().zip(&own).all(|(a, b)| a.is_form_of(b));
        best(hits, |hit, sentence| words(hit.text(sentence)).windows(own.len()).any(is_said))
    };
    (pointed.clone().filter(has_answer).or_else(holding))
        .or_else(|| pointed.filter(has_part))
        .or_else(inflected)
        .or_else(titled)
}

/// The sentence that suits its search best, of those that `is_fit`.
pub(crate) fn best(hits: &[Hit], is_fit: impl Fn(&Hit, &Sentence) -> bool) -> Option<Cited> {
    let all = hits.iter().flat_map(|hit| hit.sentences.iter().map(move |it| (hit, it)));
    let worth = |(hit, it): &(&Hit, &Sentence)| it.fit() + hit.relevance.unwrap_or(0.0);
    let fit = all.filter(|(hit, sentence)| is_fit(hit, sentence));
    let (hit, sentence) = fit.min_by(|a, b| worth(b).total_cmp(&worth(a)))?;
    Some((hit.cite(sentence.span.clone()), relevance(hit, sentence)))
}

/// A sentence may lean on its neighbours, so its passage's score counts too.
fn relevance(hit: &Hit, sentence: &Sentence) -> Option<f32> {
    sentence.relevance.map(|own| hit.relevance.map_or(own, |whole| own.midpoint(whole)))
}

/// The sentence most like `quoted`, with any next to it that `quoted` has too.
fn pointed_at(hits: &[Hit], quoted: &str) -> Option<Cited> {
    let quoted = words(quoted);
    let overlap = |hit: &Hit, sentence: &Sentence| {
        let said = words(hit.text(sentence));
        let common = said.iter().filter(|word| word.is_in(&quoted)).count();
        let copied = quoted.iter().filter(|word| word.is_in(&said)).count();
        let share = |part: usize, whole: usize| part as f32 / whole.max(1) as f32;
        [share(common, said.len()), share(copied, quoted.len())]
    };
    let all = hits.iter().flat_map(|hit| (0..hit.sentences.len()).map(move |at| (hit, at)));
    let all = all.map(|(hit, at)| (hit, at, overlap(hit, &hit.sentences[at])));
    let alike = all.filter(|(.., [of_sentence, of_quote])| {
        *of_quote >= LEAST_OVERLAP || (*of_sentence >= LEAST_OVERLAP && *of_quote >= 0.25)
    });
    let (hit, at, _) = alike.min_by(|a, b| (b.2[0] + b.2[1]).total_cmp(&(a.2[0] + a.2[1])))?;
    let is_copied = |it: &&Sentence| overlap(hit, it)[0] >= 0.9;
    let (before, from) = hit.sentences.split_at(at);
    let first = before.iter().rev().take_while(is_copied).last().unwrap_or(&from[0]);
    let last = from[1..].iter().take_while(is_copied).last().unwrap_or(&from[0]);
    Some((hit.cite(first.span.start..last.span.end), relevance(hit, &from[0])))
}
