//! A self-play lesson: one group of rollouts, as the trainer would make and reward it.

use hopscotch_agent::{Generation, Method, Trace};
use hopscotch_selfplay::acesearcher;
use hopscotch_selfplay::dr_zero::Proposal;
use hopscotch_selfplay::grpo::{self, Rollout};
use serde::{Deserialize, Serialize};

use crate::annotated::Glossary;

/// A2Search's own α.
pub const ALPHA: f32 = 0.4;
/// How often Dr. Zero's solver tries a question.
pub const ATTEMPTS: usize = 5;

/// Whose lesson it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paper {
    /// Plans and solutions, paired by their rewards.
    AceSearcher,
    /// A proposer that writes its solver's questions.
    DrZero,
    /// A reward for questions with several answers.
    A2Search,
    /// Learning when to ask a critic.
    Cafe,
}

impl Paper {
    /// Every one.
    pub const ALL: [Self; 4] = [Self::AceSearcher, Self::DrZero, Self::A2Search, Self::Cafe];

    /// Its name.
    pub fn title(self) -> &'static str {
        ["AceSearcher", "Dr. Zero", "A2Search", "CAFE"][self as usize]
    }

    /// Its name in an address.
    pub fn key(self) -> &'static str {
        ["acesearcher", "dr-zero", "a2search", "cafe"][self as usize]
    }

    /// The method whose rollouts are rewarded.
    pub fn method(self) -> Method {
        [Method::Decompose, Method::Propose, Method::Ambiguous, Method::Feedback][self as usize]
    }
}

/// A group, and what the page needs to show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// The rollouts.
    pub group: Group,
    /// Their tokens.
    pub glossary: Glossary,
    /// Absent in a tie.
    pub update: Option<Update>,
}

/// Each paper's group, in the trainer's own types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// A question's plans and solutions.
    AceSearcher(acesearcher::Group),
    /// The proposals of each hop count.
    DrZero(Vec<Vec<Proposal>>),
    /// Rollouts rewarded at [`ALPHA`].
    A2Search(grpo::Group),
    /// Rollouts with shaped advantages.
    Cafe(grpo::Group),
}

/// How likely two checkpoints find a better and a worse rollout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// The earlier and the later checkpoint. None is the untrained model.
    pub checkpoints: [Option<String>; 2],
    /// The better rollout, then the worse.
    pub rollouts: [Likelihood; 2],
}

/// One side of an [`Update`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likelihood {
    /// The tokens that the model wrote, turn by turn.
    pub replies: Vec<Vec<u32>>,
    /// Their summed log-probability under each checkpoint.
    pub logprobs: [f32; 2],
}

/// What a model read, and what it then wrote.
pub type Exchange = (Vec<u32>, Vec<u32>);

impl Group {
    /// Every episode in it, those that are rewarded first.
    pub fn traces(&self) -> Vec<&Trace> {
        match self {
            Self::AceSearcher(group) => {
                group.plans.iter().flat_map(|plan| &plan.solutions).map(|it| &it.trace).collect()
            }
            Self::DrZero(groups) => {
                let all = || groups.iter().flatten();
                let attempts = all().flat_map(|it| &it.attempts);
                all().map(|it| &it.rollout).chain(attempts).map(|it| &it.trace).collect()
            }
            Self::A2Search(group) | Self::Cafe(group) => {
                group.rollouts.iter().map(|it| &it.trace).collect()
            }
        }
    }

    /// The replies of a better rollout and of a worse one; `None` in a tie.
    pub fn contrast(&self) -> Option<[Vec<Exchange>; 2]> {
        match self {
            Self::AceSearcher(group) => {
                let pair = acesearcher::pairs(group).into_iter().next()?;
                Some([pair.chosen, pair.rejected].map(|ids| vec![(pair.prompt_ids.clone(), ids)]))
            }
            Self::DrZero(groups) => {
                // A narrow gap is only one of format, which is not the paper's idea.
                let gap = |group: &[Proposal]| {
                    let rewards = || group.iter().map(|it| it.rollout.reward);
                    rewards().fold(f32::MIN, f32::max) - rewards().fold(f32::MAX, f32::min)
                };
                let widest = groups.iter().max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
                extremes(widest.iter().map(|it| &it.rollout))
            }
            Self::A2Search(group) | Self::Cafe(group) => extremes(group.rollouts.iter()),
        }
    }
}

fn extremes<'a>(rollouts: impl Iterator<Item = &'a Rollout> + Clone) -> Option<[Vec<Exchange>; 2]> {
    let best = rollouts.clone().max_by(|a, b| a.reward.total_cmp(&b.reward))?;
    let worst = rollouts.min_by(|a, b| a.reward.total_cmp(&b.reward))?;
    let exchange = |reply: &Generation| (reply.prompt_ids.clone(), reply.ids.clone());
    let replies = |rollout: &Rollout| grpo::own_replies(&rollout.trace).map(exchange).collect();
    (best.reward > worst.reward).then(|| [replies(best), replies(worst)])
}

/// A probability as people say it.
pub fn chance_in_words(logprob: f32) -> String {
    match logprob.exp() {
        chance @ 0.01.. => format!("{}%", (100.0 * chance).round() as u32),
        _ => format!("1 in {}", exponential(-logprob)),
    }
}

/// Odds as people say them, from their natural logarithm.
pub fn odds_in_words(log: f32) -> String {
    let times = exponential(log.abs());
    if log >= 0.0 || times == "1.0" { format!("{times} to 1") } else { format!("1 to {times}") }
}

/// e to a power of 0 or more: to a tenth if small, and as a power of ten if large.
fn exponential(power: f32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    match power / std::f32::consts::LN_10 {
        ..1.0 => {
            let tenths = (10.0 * power.exp()).round() as u32;
            format!("{}.{}", tenths / 10, tenths % 10)
        }
        ..5.0 => (power.exp().round() as u32).to_string(),
        digits => {
            let digits = (digits.round() as u32).to_string();
            "10".chars().chain(digits.bytes().map(|it| RAISED[usize::from(it - b'0')])).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_chance_is_never_shown_as_none() {
        let words = [0.5f32.ln(), 0.002f32.ln(), -92.1].map(chance_in_words);
        assert_eq!(words, ["50%", "1 in 500", "1 in 10⁴⁰"]);
        let odds = [1.5f32.ln(), 0.02f32.ln(), 23.0].map(odds_in_words);
        assert_eq!(odds, ["1.5 to 1", "1 to 50", "10¹⁰ to 1"]);
    }
}
