//! Learns to give the feedback that led to right answers.

use std::ops::Range;

use hopscotch_agent::Method;
use hopscotch_data::Journal;
use hopscotch_grad::Example;
use hopscotch_selfplay::cafe::{self, Matching, Pair};
use hopscotch_selfplay::grpo::Group;
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use crate::learn::learn_from;
use crate::recipe::{Checked, Frozen, Round, StageConfig, preference, within};
use crate::run::episodes::Episodes;
use crate::run::folder::batch_file;
use crate::run::{Precision, Training, Weights};
use crate::stages::{ITSELF, Input, Stage, StageInfo, StageKind};
use crate::{Recipe, Result};

/// CAFE's update of the critic, from the rollouts of the latest `cafe` round.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Rdpo {
    #[serde(flatten)]
    matching: Matching,
    /// A model that removes unsound pairs.
    judge: Option<String>,
    /// DPO's β.
    #[default(0.1)]
    beta: f64,
    /// The weight of the chosen reply's likelihood.
    nll: f64,
    /// Imitates the chosen feedback, in place of DPO.
    imitate: bool,
}

impl Stage for Rdpo {
    fn run(&self, training: &mut Training) -> Result<()> {
        learn_from(training, |training| self.pair_feedback(training))
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo { input: Input::Rollouts, ..StageInfo::playing(Method::Feedback) }
    }

    fn check(&self, _: &StageConfig) -> Checked {
        within("similarity", self.matching.similarity, 0.0..=1.0)?;
        within("length_ratio", self.matching.length_ratio, 1.0..=1e9)?;
        preference(self.beta, self.nll)
    }

    fn check_wiring(&self, recipe: &Recipe, stage: &StageConfig) -> Checked {
        if recipe.before(stage).any(|other| is_agent(other) && recipe.runs(other)) {
            return Ok(());
        }
        Err("it learns from a cafe stage's rollouts, and none runs before it. To train the critic \
             alone, keep that stage and --set frozen=agent"
            .into())
    }

    fn rounds(&self, recipe: &Recipe) -> Option<Range<usize>> {
        (recipe.frozen == Some(Frozen::Critic)).then_some(0..0)
    }

    fn is_starved(&self, training: &Training, _: &StageConfig) -> Result<bool> {
        let agent = training.latest(is_agent).map(|round| round.stage);
        agent.map_or(Ok(true), |agent| agent.kind.is_starved(training, agent))
    }

    fn other_models(&mut self) -> Vec<&mut String> {
        self.judge.iter_mut().filter(|name| *name != ITSELF).collect()
    }
}

impl Rdpo {
    fn pair_feedback(&self, training: &mut Training) -> Result<Vec<Example>> {
        let pairs_up = |group: &Group| !cafe::pairs(group, &self.matching).is_empty();
        let mut groups = Vec::new();
        for file in training.latest(is_agent).into_iter().flat_map(files_of_groups) {
            if training.files.is_file(&file) {
                Journal::read(training.files, &file, |it| {
                    groups.extend(Some(it).filter(pairs_up))
                })?;
            }
        }
        let mut pairs: Vec<_> =
            groups.iter().flat_map(|it| cafe::pairs(it, &self.matching)).collect();
        let matched = pairs.len();
        if let Some(judge) = &self.judge {
            pairs = keep_sound(training, &pairs, judge)?;
        }
        let mut examples: Vec<_> = pairs.iter().map(|pair| self.example(pair)).collect();
        let too_long = training.drop_too_long(&mut examples);

        let (name, kept) = (training.name(), examples.len());
        training.note(format!(
            "{name}: pairs of feedback on like histories: {matched} found, {kept} learned from"
        ));
        if matched == 0 {
            training.note(
                "This round has nothing to learn from: a pair needs two rollouts that asked at a \
                 like point, one right and one wrong. Try more `rollouts` or `batches` in the cafe \
                 stage, or a lower `similarity`.",
            );
        }
        training
            .record("pairs", json!({"matched": matched, "pairs": kept, "too_long": too_long}))?;
        Ok(examples)
    }

    fn example(&self, pair: &Pair) -> Example {
        let (prompt, chosen) = (pair.chosen.prompt_ids.clone(), pair.chosen.ids.clone());
        if self.imitate {
            return Example::Sft { prompt, reply: chosen };
        }
        let (rejected, beta, nll) = (pair.rejected.ids.clone(), self.beta as f32, self.nll as f32);
        Example::Dpo { prompt, chosen, rejected, reference: [0.0; 2], beta, nll }
    }
}

fn is_agent(stage: &StageConfig) -> bool {
    matches!(stage.kind, StageKind::Cafe(_))
}

fn files_of_groups(round: &Round) -> impl Iterator<Item = String> {
    (0..round.stage.online.batches).map(|done| batch_file("groups", &round.name, done))
}

fn keep_sound<'p>(
    training: &mut Training,
    pairs: &[Pair<'p>],
    judge: &str,
) -> Result<Vec<Pair<'p>>> {
    let judge = match judge {
        ITSELF => training.model.session(Weights::Solver, Precision::Exported, ITSELF)?.model,
        other => training.setup.model(other)?.model.clone(),
    };
    let (judge, mut sound) = (judge.policy(&Default::default()), Vec::new());
    let decide = async |place: usize| pairs[place].is_sound(&*judge).await;
    let questions = pairs.iter().map(|pair| &*pair.success.question);
    let episodes = Episodes::new(questions, "judging pairs", 1);
    episodes.with_other_model(true).play(training, decide, |place, is_sound: bool, _| {
        sound.extend(is_sound.then_some(pairs[place]));
        0
    })?;
    Ok(sound)
}
