//! CAFE's bootstrap: the agent's own failures, carried to a right answer by a teacher.

use hopscotch_agent::{Method, Trace};
use hopscotch_grad::Example;
use hopscotch_selfplay::grpo::{self, Group};
use hopscotch_synth::{Teacher, repair};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Result;
use crate::recipe::{Bootstrap, GOLD, Round, public_name};
use crate::run::Run;
use crate::run::encoder::Encoder;
use crate::run::episodes::{Episodes, episode, groups_at_once, task, tokens};
use crate::run::policy::Role;

/// A wrong rollout, and what its repair teaches: nothing, unless it came to a right answer.
#[derive(Serialize, Deserialize)]
struct Failure {
    trace: Trace,
    examples: Vec<Example>,
}

impl Run<'_> {
    pub(super) fn repair_failures(
        &mut self,
        round: &Round,
        stage: &Bootstrap,
    ) -> Result<Vec<Example>> {
        let (setup, questions) = (self.setup, self.share(round.stage, round.number)?);
        let encoder = Encoder(setup.checkpoint.tokenizer());
        let student = encoder.student(setup, self.corpus);
        let teacher = (stage.teacher != GOLD).then(|| setup.advisor(&stage.teacher)).transpose()?;
        let teacher = teacher.map(|teacher| teacher.policy(0));
        let (sampling, journal) =
            (self.sampling("failures", stage.temperature, 1.0), self.round_journal());
        let [agent] = self.policy.players([Role::Solver], sampling, &round.name)?;
        let play = async |place: usize| {
            let (question, agent) = (&questions[place], |n| agent.policy(episode(place, n)));
            let task = task(Method::Feedback, question);
            let traces =
                grpo::roll_out(task, student.pack, student.retriever, &agent, None, stage.rollouts)
                    .await?;
            let mut failures = Vec::new();
            for rollout in Group::new(question, traces).rollouts.into_iter().filter(|it| !it.right)
            {
                let teacher = teacher.as_deref().map_or(Teacher::Gold, Teacher::Model);
                let shown = repair(&rollout.trace, question, teacher, student).await?.into_iter();
                let examples = shown.map(|it| Example::Turns { turns: it.turns }).collect();
                failures.push(Failure { trace: rollout.trace, examples });
            }
            Ok(failures)
        };

        let (mut examples, mut failed, mut repaired) = (Vec::new(), 0, 0);
        let mut episodes = Episodes::new(setup, &questions, journal, "repairing failures");
        (episodes.at_once, episodes.is_advised) =
            (groups_at_once(stage.rollouts), teacher.is_some());
        episodes.play(&mut self.watch, play, |failures: Option<Vec<Failure>>, _| {
            let mut count = 0;
            for failure in failures.into_iter().flatten() {
                (failed, count) = (failed + 1, count + tokens(&failure.trace));
                repaired += usize::from(!failure.examples.is_empty());
                examples.extend(failure.examples);
            }
            count
        })?;
        let too_long = examples.extract_if(.., |it| it.tokens() > self.longest()).count();

        let teacher = match stage.teacher.as_str() {
            GOLD if setup.recipe.origins(round.stage).is_empty() => {
                "a teacher built from the proposer's model-written steps".to_owned()
            }
            GOLD => "a teacher built from gold decompositions".to_owned(),
            model => public_name(model),
        };
        let rollouts = questions.len() * stage.rollouts;
        self.watch.note(format!(
            "{}: {failed} of {rollouts} rollouts failed, and {repaired} of those were repaired by {teacher}",
            round.name
        ));
        if failed > 0 && repaired == 0 {
            self.watch.note(
                "This round has nothing to learn from. The gold teacher needs questions with steps \
                 or supporting passages, and a model must reach the right answer itself.",
            );
        }
        self.record(
            "repairs",
            json!({
                "teacher": teacher, "rollouts": rollouts, "failed": failed, "repaired": repaired,
                "examples": examples.len(), "too_long": too_long,
            }),
        )?;
        Ok(examples)
    }
}
