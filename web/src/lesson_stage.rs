//! The recordings of each paper's lesson, one for each stage of its training. The checkpoints that
//! played them are those of release 0.1.0.

use crate::lesson::Paper;

/// A paper's lesson, as one checkpoint played it.
#[derive(Clone, Copy)]
pub struct LessonStage {
    /// Whose lesson it is.
    pub paper: Paper,
    /// The checkpoint whose rollouts were rewarded.
    pub player: &'static str,
}

/// Oldest first. The first was taught by example, and the rest learnt from rewards.
fn players(paper: Paper) -> &'static [&'static str] {
    match paper {
        Paper::AceSearcher => &["small-sft", "small-round-1", "small-round-2"],
        Paper::DrZero => &["small-zero-warm-up", "small-zero-proposer"],
        Paper::A2Search => &["small-lists", "small-a2search"],
        Paper::Cafe => &["small-warm-up", "small-cafe"],
    }
}

impl LessonStage {
    /// The stages of a paper's training, oldest first.
    pub fn all(paper: Paper) -> impl Iterator<Item = Self> {
        players(paper).iter().map(move |player| Self { paper, player })
    }

    /// Those of all the papers.
    pub fn of_every_paper() -> impl Iterator<Item = Self> {
        Paper::ALL.into_iter().flat_map(Self::all)
    }

    /// The stage of the checkpoint called `name`, or else the first to have learnt from rewards.
    pub fn find(paper: Paper, name: &str) -> Self {
        let named = Self::all(paper).find(|it| it.player == name);
        named.unwrap_or(Self { paper, player: players(paper)[1] })
    }

    /// Its recorded [`Lesson`](crate::lesson::Lesson).
    pub fn file(self) -> String {
        format!("recordings/lesson-{}-{}.json", self.paper.key(), self.player)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_no_stage_of_the_paper_gives_its_first_round_of_rewards() {
        for name in ["", "small-cafe", "<b>"] {
            assert_eq!(LessonStage::find(Paper::AceSearcher, name).player, "small-round-1");
        }
    }
}
