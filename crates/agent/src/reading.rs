//! What a reply comes to, once it is held against the passages: an answer with its quote, or a guess.

use hopscotch_data::has_words;
use serde::Deserialize;

use crate::citation::cite;
use crate::extract::Reply;
use crate::hit::Hit;
use crate::metrics::{is_yes_or_no, normalize};
use crate::pack::{Checked, require};
use crate::question::{Wanted, wanted};
use crate::units::with_unit;
use crate::words::{has_namesake, tells_against, words};
use crate::{Citation, Generation};

/// When a pack declines, besides when no sentence bears the answer out. The
/// weights are those of a logistic model of whether an answer is right.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Decline {
    /// The least confidence of an answer.
    below: f32,
    /// The same for one that a second try found.
    below_again: f32,
    bias: f32,
    /// Added for a yes or a no.
    yes_or_no: f32,
    /// Added for a verdict on a statement, if its names and figures tell against that.
    particulars: f32,
    /// Of the log-probability that the reply opens as an answer, and not as a guess. At 0, every
    /// guess is declined.
    opening: f32,
    /// Of the log-probability of the rest of the reply.
    rest: f32,
    /// Of the reranker's score for the quote, less `usual_relevance`.
    relevance: f32,
    usual_relevance: f32,
}

impl Decline {
    pub fn check(&self, key: &str) -> Checked {
        let are_shares = [self.below, self.below_again].iter().all(|it| (0.0..=1.0).contains(it));
        require(are_shares, key, "below and below_again must be from 0 to 1")?;
        let Self { bias, yes_or_no, particulars, opening, rest, relevance, .. } = self;
        let sum =
            bias + yes_or_no + particulars + opening + rest + relevance + self.usual_relevance;
        require(sum.is_finite(), key, "bias and the weights must be finite")
    }

    /// None if there is nothing to weigh.
    fn confidence(
        &self,
        reply: &Reply,
        logprobs: &[f32],
        relevance: Option<f32>,
        is_at_odds: bool,
    ) -> Option<f32> {
        let is_told = (self.relevance != 0.0 && relevance.is_some())
            || [self.bias, self.yes_or_no, self.particulars, self.opening, self.rest] != [0.0; 5];
        let (first, rest) = logprobs.split_first().unwrap_or((&0.0, &[]));
        let opening = if reply.is_guess { (1.0 - first.exp()).max(1e-4).ln() } else { *first };
        let odds = self.bias
            + self.yes_or_no * f32::from(is_yes_or_no(&reply.answer))
            + self.particulars * f32::from(is_at_odds)
            + self.opening * opening
            + self.rest * rest.iter().sum::<f32>()
            + self.relevance * relevance.map_or(0.0, |it| it - self.usual_relevance);
        is_told.then(|| 1.0 / (1.0 + (-odds).exp()))
    }
}

/// An answer, or a guess.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    pub text: String,
    pub declined: bool,
    /// Whether its pack declines what it cannot quote.
    pub is_checked: bool,
    pub confidence: Option<f32>,
    pub citations: Vec<Citation>,
    pub generation: Option<Generation>,
}

/// What a reply is held to.
#[derive(Clone, Copy)]
pub(crate) struct Asked<'a> {
    pub question: &'a str,
    pub wanted: Wanted,
    /// Absent: every answer stands.
    pub decline: Option<&'a Decline>,
    pub is_second_try: bool,
}

impl Asked<'_> {
    /// Whether `answer` is of the kind that was asked for.
    pub fn admits(&self, answer: &str) -> bool {
        match self.wanted {
            _ if answer.is_empty() => false,
            Wanted::YesOrNo => is_yes_or_no(answer),
            Wanted::Choice => is_yes_or_no(answer) || self.names_part_of(answer),
            Wanted::Fact if self.is_echoed_by(answer) => false,
            Wanted::Fact | Wanted::Explanation => !is_yes_or_no(answer),
            Wanted::Anything => true,
        }
    }

    /// A passage on a namesake can refute, but bears nothing out.
    fn strays(&self, answer: &str, cited: &Citation) -> bool {
        normalize(answer) != "no"
            && has_namesake(&[&*cited.title, &cited.context].join("\n"), self.question)
    }

    /// Whether `answer` is a verdict on a statement, which the wording of `hits` tells against.
    fn is_at_odds(&self, answer: &str, hits: &[Hit]) -> bool {
        let read =
            || Vec::from_iter(hits.iter().map(Hit::abridged).map(|it| it.title + "\n" + &it.text));
        is_yes_or_no(answer)
            && wanted(self.question) == Wanted::Anything
            && tells_against(normalize(answer) == "yes", self.question, &read())
    }

    fn names_part_of(&self, answer: &str) -> bool {
        let asked = words(self.question);
        words(answer).iter().any(|own| own.is_content() && asked.iter().any(|it| it.is_like(own)))
    }

    /// Only a question that names alternatives holds its own answer.
    fn is_echoed_by(&self, answer: &str) -> bool {
        has_words(self.question, answer)
            && !words(self.question).iter().any(|it| it.is(&["and", "or", "than", "vs", "versus"]))
    }

    /// Holds `reply` against the sentences that were read for it.
    pub fn judge(&self, reply: Reply, generation: Option<Generation>, hits: &[Hit]) -> Reading {
        let cited = cite(hits, &reply.answer, reply.quote.as_deref());
        let (citation, relevance) = cited.map_or((None, None), |(it, score)| (Some(it), score));
        let mut reading = Reading { declined: reply.is_guess, generation, ..Reading::default() };
        reading.text.clone_from(&reply.answer);
        if let Some(decline) = self.decline {
            let logprobs = reading.generation.as_ref().map_or(&[][..], |it| &it.logprobs);
            let confidence = match &citation {
                Some(cited) if self.admits(&reply.answer) && !self.strays(&reply.answer, cited) => {
                    reading.text = with_unit(&reply.answer, &cited.quote, self.question);
                    decline.confidence(
                        &reply,
                        logprobs,
                        relevance,
                        self.is_at_odds(&reply.answer, hits),
                    )
                }
                _ => Some(0.0),
            };
            let least = if self.is_second_try { decline.below_again } else { 0.0 };
            // Where the confidence weighs the model's own doubt, that is not counted twice.
            reading.declined &= decline.opening == 0.0;
            reading.declined |=
                confidence.is_some_and(|it| it == 0.0 || it < decline.below.max(least));
            (reading.confidence, reading.is_checked) = (confidence, true);
        }
        reading.citations.extend(citation.filter(|_| !reading.declined));
        reading
    }
}

impl Reading {
    /// An answer is better than a guess, and so is a likelier guess.
    pub fn is_better_than(&self, guess: &Self) -> bool {
        !self.declined || self.confidence > guess.confidence
    }
}
