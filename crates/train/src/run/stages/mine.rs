//! A2Search's mining as a stage: its questions are handed on with the other answers that it finds.

use hopscotch_agent::Policy;
use hopscotch_runtime::{PolicyOptions, Session};
use hopscotch_selfplay::mining::{self, Funnel, Mined, Sampler, Settings};
use serde_json::json;

use crate::recipe::{ITSELF, Mine, Round, public_name};
use crate::run::Run;
use crate::run::episodes::{Episodes, episode, groups_at_once};
use crate::run::policy::Role;
use crate::{Error, Result};

impl Run<'_> {
    pub(super) fn mine(&mut self, round: &Round, stage: &Mine) -> Result<()> {
        let (setup, mut questions) = (self.setup, self.share(round.stage, round.number)?);
        let retriever = self.corpus.retriever();
        let retriever =
            retriever.ok_or(Error::Agent(hopscotch_agent::Error::NoRetriever(stage.method)))?;
        let (sampling, journal) =
            (self.sampling("mining", stage.temperature, 1.0), self.round_journal());
        let [own] = self.policy.players([Role::Solver], sampling, &round.name)?;
        let named = |names: &[String]| -> Result<Vec<&Session>> {
            names.iter().map(|it| if it == ITSELF { Ok(&own) } else { setup.advisor(it) }).collect()
        };
        let (models, judges) = (named(&stage.models)?, named(&stage.judges)?);
        let greedy = |judge: &&Session| judge.model.policy(&PolicyOptions::default());
        let judges: Vec<Box<dyn Policy>> = judges.iter().map(greedy).collect();
        let judges: Vec<&dyn Policy> = judges.iter().map(AsRef::as_ref).collect();
        let mut settings = Settings::default();
        (settings.samples, settings.votes) = (stage.samples, stage.votes);

        let play = async |place: usize| {
            let draw = |session: &Session, number: u64| {
                session.model.policy(&sampling.options().for_episode(episode(place, number)))
            };
            let policies: Vec<_> =
                models.iter().map(|&model| move |number| draw(model, number)).collect();
            let samplers = models
                .iter()
                .zip(&policies)
                .map(|(model, policy)| Sampler::new(&model.pack, stage.method, policy));
            let samplers: Vec<_> = samplers.collect();
            mining::mine(&questions[place], &samplers, &judges, retriever, &settings).await
        };
        let mut found = Vec::new();
        let mut episodes = Episodes::new(setup, &questions, journal, "mining answers");
        (episodes.at_once, episodes.is_advised) = (groups_at_once(stage.samples), true);
        episodes.play(&mut self.watch, play, |mined: Option<Mined>, _| {
            found.push(mined);
            0
        })?;

        let public = |names: &[String]| names.iter().map(|it| public_name(it)).collect::<Vec<_>>();
        let credit = json!({
            "models": public(&stage.models), "judges": public(&stage.judges), "method": stage.method,
            "samples": stage.samples, "votes": settings.votes_needed(judges.len())?,
        });
        let (mut funnel, mut gained, mut added) = (Funnel::default(), 0, 0);
        for (question, mined) in questions.iter_mut().zip(found) {
            let Some(mined) = mined else { continue };
            *question = mined.added_to(question, &credit);
            (gained, added) = (
                gained + usize::from(!mined.alternatives.is_empty()),
                added + mined.alternatives.len(),
            );
            funnel += mined.funnel;
        }
        self.watch.note(format!(
            "{}: {gained} of {} questions gained {added} model-labelled answers ({funnel})",
            round.name,
            questions.len()
        ));
        self.record("questions", json!({"kept": questions.len(), "gained": gained, "answers_added": added, "funnel": funnel}))?;
        self.hand_on(&questions)
    }
}
