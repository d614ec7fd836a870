//! A2Search's mining as a stage: its questions are handed on with the other answers that it finds.

use hopscotch_agent::Method;
use hopscotch_runtime::{PolicyOptions, Session};
use hopscotch_selfplay::mining::{self, Funnel, Mined, Sampler, Settings};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use crate::recipe::{Checked, StageConfig, public_name, sampling, within};
use crate::run::episodes::{Episodes, episode};
use crate::run::{Training, Weights, questions};
use crate::stages::{ITSELF, Stage, StageInfo};
use crate::{Result, Setup};

/// A2Search's search for other valid answers.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mine {
    /// Those that are sampled: `self`, or models as `--model` names them.
    #[default(vec![ITSELF.into()])]
    models: Vec<String>,
    /// Those that vote.
    judges: Vec<String>,
    /// How the sampled ones answer.
    #[default(Method::Search)]
    method: Method,
    /// Of the sampled ones.
    #[default(1.0)]
    temperature: f64,
    #[serde(flatten)]
    settings: Settings,
}

impl Stage for Mine {
    fn run(&self, training: &mut Training) -> Result<()> {
        let (setup, mut questions) = (training.setup, questions::of_round(training)?);
        let sampling = training.sampling("mining", self.temperature, 1.0);
        let own = training.session(Weights::Solver, sampling)?;
        let retriever = own.retriever.as_deref();
        let retriever = retriever.ok_or(hopscotch_agent::Error::NoRetriever(self.method))?;
        let named = |names: &[String]| -> Result<Vec<&Session>> {
            names.iter().map(|it| if it == ITSELF { Ok(&own) } else { setup.model(it) }).collect()
        };
        let greedy = |judge: &Session| judge.model.policy(&PolicyOptions::default());
        let judges: Vec<_> = named(&self.judges)?.into_iter().map(greedy).collect();
        let (models, settings) = (named(&self.models)?, &self.settings);
        let play = async |place: usize| {
            let options = |number| sampling.for_episode(episode(place, number));
            let samplers = models.iter().map(|it| {
                let policy = move |number| it.model.policy(&options(number));
                Sampler { pack: &it.pack, method: self.method, policy }
            });
            let samplers = samplers.collect_vec();
            mining::mine(&questions[place], &samplers, &judges, retriever, settings).await
        };
        let mut found = Vec::new();
        let episodes = Episodes::on(&questions, "mining answers", self.settings.samples);
        episodes.with_other_model(true).play(training, play, |place, mined: Mined, _| {
            found.push((place, mined));
            0
        })?;

        let public = |names: &[String]| names.iter().map(|it| public_name(it)).collect_vec();
        let credit = json!({
            "models": public(&self.models), "judges": public(&self.judges), "method": self.method,
            "samples": self.settings.samples, "votes": settings.votes_needed(judges.len())?,
        });
        let (mut funnel, mut gained, mut added) = (Funnel::default(), 0, 0);
        for (place, mined) in found {
            questions[place] = mined.added_to(&questions[place], &credit);
            gained += usize::from(!mined.alternatives.is_empty());
            added += mined.alternatives.len();
            funnel += mined.funnel;
        }
        let (name, kept) = (training.name(), questions.len());
        training.note(format!(
            "{name}: {gained} of {kept} questions gained {added} model-labelled answers ({funnel})"
        ));
        let figures =
            json!({"kept": kept, "gained": gained, "answers_added": added, "funnel": funnel});
        training.record("questions", figures)?;
        questions::hand_on(training, &questions)
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo { trains: None, ..StageInfo::playing(self.method) }
    }

    fn check(&self, _: &StageConfig) -> Checked {
        if self.models.is_empty() || self.judges.is_empty() {
            return Err(
                "it needs `models` and `judges`: self, or models as --model names them".into()
            );
        }
        mining::check(self.method, &self.judges).map_err(|error| error.to_string())?;
        within("votes", self.settings.votes.unwrap_or(1), 1..=self.judges.len())?;
        sampling("samples", self.settings.samples, self.temperature)
    }

    fn check_models(&self, setup: &Setup) -> Result<()> {
        let mut others = self.models.iter().filter(|name| *name != ITSELF);
        others.try_for_each(|name| Ok(setup.model(name)?.pack.check_method(self.method)?))
    }

    fn other_models(&mut self) -> Vec<&mut String> {
        self.models.iter_mut().chain(&mut self.judges).filter(|name| *name != ITSELF).collect()
    }
}
