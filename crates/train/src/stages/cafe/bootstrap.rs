//! CAFE's bootstrap: the agent's own failures, carried to a right answer by a teacher.

use hopscotch_agent::{Method, Trace};
use hopscotch_grad::Example;
use hopscotch_selfplay::grpo::{self, Group};
use hopscotch_synth::{Teacher, repair};
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use crate::Result;
use crate::learn::learn_from;
use crate::recipe::{Checked, StageConfig, public_name, sampling};
use crate::run::episodes::{Episodes, episode, task, tokens};
use crate::run::{Training, Weights, questions};
use crate::stages::{Stage, StageInfo};

/// What a recipe calls the teacher that reads out a set's gold steps.
const GOLD: &str = "gold";

/// CAFE's first stage.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Bootstrap {
    /// `gold`, or a model as `--model` names it.
    #[default(GOLD.into())]
    teacher: String,
    /// Tries at each question.
    #[default(1)]
    rollouts: usize,
    /// Of those.
    #[default(1.0)]
    temperature: f64,
}

/// A wrong rollout, and what its repair teaches: nothing, unless it came to a right answer.
#[derive(Serialize, Deserialize)]
struct Failure {
    trace: Trace,
    examples: Vec<Example>,
}

impl Stage for Bootstrap {
    fn run(&self, training: &mut Training) -> Result<()> {
        learn_from(training, |training| self.repair_failures(training))
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo::playing(Method::Feedback)
    }

    fn check(&self, _: &StageConfig) -> Checked {
        sampling("rollouts", self.rollouts, self.temperature)
    }

    fn other_models(&mut self) -> Vec<&mut String> {
        Some(&mut self.teacher).filter(|name| *name != GOLD).into_iter().collect()
    }
}

impl Bootstrap {
    fn repair_failures(&self, training: &mut Training) -> Result<Vec<Example>> {
        let (setup, questions) = (training.setup, questions::of_round(training)?);
        let model = (self.teacher != GOLD).then(|| setup.model(&self.teacher)).transpose()?;
        let model = model.map(|it| it.model.policy(&Default::default()));
        let teacher = model.as_deref().map_or(Teacher::Gold, Teacher::Model);
        let sampling = training.sampling("failures", self.temperature, 1.0);
        let (agent, student) = (training.session(Weights::Solver, sampling)?, training.student());
        let play = async |place: usize| {
            let (question, policy) = (&questions[place], |n| agent.policy(episode(place, n)));
            let (task, retriever) = (task(Method::Feedback, question), student.retriever);
            let traces =
                grpo::roll_out(task, student.pack, retriever, &policy, None, self.rollouts).await?;
            let mut failures = Vec::new();
            let group = Group::new(question, traces);
            for rollout in group.rollouts.into_iter().filter(|it| !it.right) {
                let shown = repair(&rollout.trace, question, teacher, student).await?.into_iter();
                let examples = shown.map(|it| Example::Turns { turns: it.turns }).collect();
                failures.push(Failure { trace: rollout.trace, examples });
            }
            Ok(failures)
        };

        let (mut examples, mut failed, mut repaired) = (Vec::new(), 0, 0);
        let episodes = Episodes::on(&questions, "repairing failures", self.rollouts);
        let episodes = episodes.with_other_model(model.is_some());
        episodes.play(training, play, |_, all: Vec<Failure>, _| {
            let count = all.iter().map(|failure| tokens(&failure.trace)).sum();
            failed += all.len();
            repaired += all.iter().filter(|failure| !failure.examples.is_empty()).count();
            examples.extend(all.into_iter().flat_map(|failure| failure.examples));
            count
        })?;
        let too_long = training.drop_too_long(&mut examples);

        let teacher = match self.teacher.as_str() {
            GOLD if setup.recipe.origins(training.stage()).is_empty() => {
                "a teacher built from the proposer's model-written steps".to_owned()
            }
            GOLD => "a teacher built from gold decompositions".to_owned(),
            model => public_name(model),
        };
        let (name, rollouts) = (training.name(), questions.len() * self.rollouts);
        training.note(format!(
            "{name}: {failed} of {rollouts} rollouts failed, and {repaired} of those were repaired by {teacher}"
        ));
        if failed > 0 && repaired == 0 {
            training.note(
                "This round has nothing to learn from. The gold teacher needs questions with steps \
                 or supporting passages, and a model must reach the right answer itself.",
            );
        }
        let figures = json!({
            "teacher": teacher, "rollouts": rollouts, "failed": failed, "repaired": repaired,
            "examples": examples.len(), "too_long": too_long,
        });
        training.record("repairs", figures)?;
        Ok(examples)
    }
}
