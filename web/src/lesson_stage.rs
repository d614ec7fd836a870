//! Which checkpoints play a paper's lesson, at each stage of its training.

use hopscotch_checkpoints::Shipped;

use crate::choice::SMALL_MODEL;
use crate::lesson::Paper;

/// A paper's lesson, as one checkpoint plays it.
#[derive(Clone, Copy)]
pub struct LessonStage {
    /// Whose lesson it is.
    pub paper: Paper,
    /// The checkpoint whose rollouts are rewarded.
    pub player: &'static Shipped,
}

impl LessonStage {
    /// The stages of a paper's training, oldest first.
    pub fn all(paper: Paper) -> Vec<Self> {
        let lineage = Shipped::furthest(SMALL_MODEL, paper.method()).map(Shipped::lineage);
        let taught = lineage.into_iter().flatten();
        let taught = taught.filter(|it| it.methods.contains(&paper.method()));
        taught.map(|player| Self { paper, player }).collect()
    }

    /// Those of all the papers, each of which has a recorded lesson.
    pub fn of_every_paper() -> impl Iterator<Item = Self> {
        Paper::ALL.into_iter().flat_map(Self::all)
    }

    /// The stage of the checkpoint called `name`. Failing that, the first to have learnt from
    /// rewards, or else the last.
    pub fn find(paper: Paper, name: &str) -> Option<Self> {
        let all = Self::all(paper);
        let named = all.iter().find(|it| it.player.name == name);
        named.or_else(|| all.iter().find(|it| it.player.is_rewarded)).or(all.last()).copied()
    }

    /// The stage at which `checkpoint` plays or solves, if it is in a paper's training.
    pub fn of(checkpoint: &Shipped) -> Option<Self> {
        let mut stages = Self::of_every_paper();
        stages.find(|it| [it.player.name, it.player.solver().name].contains(&checkpoint.name))
    }

    /// The checkpoints before and after the training that the lesson ends on: the player's own if
    /// that was by rewards, and otherwise the next. None is the untrained model.
    pub fn compared(self) -> [Option<&'static str>; 2] {
        let mut players = Self::all(self.paper).into_iter().map(|it| it.player);
        let next = players.find(|it| it.parent == Some(self.player.name));
        let after = next.filter(|_| !self.player.is_rewarded).unwrap_or(self.player);
        [after.parent, Some(after.name)]
    }

    /// Its recorded [`Lesson`](crate::lesson::Lesson).
    pub fn file(self) -> String {
        format!("recordings/lesson-{}-{}.json", self.paper.key(), self.player.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stage(name: &str) -> LessonStage {
        LessonStage::find(Paper::AceSearcher, name).unwrap()
    }

    #[test]
    fn a_name_that_is_no_stage_of_the_paper_gives_its_first_round_of_rewards() {
        for name in ["", "small-claims-tables", "<b>"] {
            assert_eq!(stage(name).player.name, "small-round-1");
        }
    }

    #[test]
    fn a_checkpoint_belongs_to_the_paper_that_it_was_trained_for() {
        let paper = |name| LessonStage::of(Shipped::find(name).unwrap()).map(|it| it.paper);
        assert_eq!(paper("small-sft"), Some(Paper::AceSearcher));
        assert_eq!(paper("small-zero-solver"), Some(Paper::DrZero));
        assert_eq!(paper("small-warm-up"), Some(Paper::Cafe));
        assert_eq!(paper("small-claims-tables"), None);
    }

    #[test]
    fn a_stage_taught_by_example_ends_on_the_self_play_that_followed_it() {
        let [sft, first, second] = ["small-sft", "small-round-1", "small-round-2"];
        assert_eq!(stage(sft).compared(), [Some(sft), Some(first)]);
        assert_eq!(stage(first).compared(), [Some(sft), Some(first)]);
        assert_eq!(stage(second).compared(), [Some(first), Some(second)]);
    }
}
