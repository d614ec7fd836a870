//! The samplers, the judges and the index, loaded. A model that has two jobs is loaded once.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use hopscotch_agent::{self as agent, Pack, Retriever};
use hopscotch_data::Question;
use hopscotch_eval::Item;
use hopscotch_runtime::Session;
use hopscotch_selfplay::mining::{Mined, Sampler, Settings, mine};
use serde_json::{Value, json};

use super::Args;
use crate::input::fingerprint;
use crate::load_pack;
use crate::models::load_named;
use crate::retrieval::RetrievalPlan;
use crate::server::Address;

pub struct Panel<'a> {
    args: &'a Args,
    settings: Settings,
    members: HashMap<&'a String, Member>,
    /// `--prompts`.
    pack: Option<Pack>,
    retriever: Rc<dyn Retriever>,
}

struct Member {
    session: Session,
    /// With no folder and no host in it, for a file that other people will read.
    public_name: String,
}

impl<'a> Panel<'a> {
    pub async fn load(
        args: &'a Args,
        settings: Settings,
        retrieval: RetrievalPlan,
    ) -> Result<Self> {
        let pack = args.prompts.as_deref().map(|name| load_pack(Some(name), None)).transpose()?;
        pack.as_ref().map_or(Ok(()), |pack| pack.check_method(args.method))?;
        let mut members = HashMap::new();
        for name in args.models.iter().chain(&args.judges) {
            if !members.contains_key(name) {
                let session = load_named(name, &args.device).await?;
                if pack.is_none() && args.models.contains(name) {
                    session.pack.check_method(args.method)?;
                }
                members.insert(name, Member { public_name: public_name(&session)?, session });
            }
        }
        let retriever = retrieval.load(&args.device, None).await?;
        Ok(Self { args, settings, members, pack, retriever })
    }

    pub async fn mine(&self, question: &Question) -> agent::Result<Mined> {
        // Draws are keyed by the question, so that a resumed run gives what an unbroken one would.
        let mut item = Item::default();
        item.question.clone_from(&question.question);
        let (item, options) = (&item, self.args.sampling.for_policy(self.args.seed));
        let sampler = |name: &'a String| {
            let draws = move |number| options.for_episode(item.episode_number(number as u32));
            let policy = move |number: u64| self.members[name].session.model.policy(&draws(number));
            Sampler { pack: self.pack(name), method: self.args.method, policy }
        };
        let samplers: Vec<_> = self.args.models.iter().map(sampler).collect();

        let greedy = |name| self.members[name].session.policy(0);
        let judges: Vec<_> = self.args.judges.iter().map(greedy).collect();
        mine(question, &samplers, &judges, &*self.retriever, &self.settings).await
    }

    /// Who labelled the answers, and how.
    pub fn credit(&self) -> Value {
        let names = |names: &[String]| -> Value {
            names.iter().map(|name| self.members[name].public_name.as_str()).collect()
        };
        let Args { models, judges, method, .. } = self.args;
        json!({
            "models": names(models), "judges": names(judges), "method": method,
            "samples": self.settings.samples, "votes": self.settings.votes,
        })
    }

    /// Everything that bears on what is mined. Files count by their contents, so they may move.
    pub fn identity(&self) -> Result<Value> {
        let Args { models, judges, sampling, seed, retrieval, .. } = self.args;
        let weights = models.iter().chain(judges).map(|name| fingerprint(Some(Path::new(name))));
        let index = retrieval.fingerprint()?;
        let mut identity = self.credit();
        identity["weights"] = json!(weights.collect::<Result<Vec<_>>>()?);
        identity["prompts"] = models.iter().map(|name| self.pack(name).id()).collect();
        identity["index"] = index.unwrap_or_else(|| self.retriever.name()).into();
        identity["retriever"] = json!(retrieval.retriever);
        identity["temperature"] = sampling.temperature.to_string().into();
        identity["top_p"] = sampling.top_p.to_string().into();
        identity["seed"] = json!(seed);
        Ok(identity)
    }

    fn pack(&self, model: &String) -> &Pack {
        self.pack.as_ref().unwrap_or(&self.members[model].session.pack)
    }
}

fn public_name(session: &Session) -> Result<String> {
    let info = session.policy(0).info();
    let bare = |name: &str| {
        let path = Path::new(name);
        let whole = path.canonicalize().ok().or(path.is_absolute().then(|| path.to_owned()));
        let last = whole.as_deref().and_then(|whole| path.file_name().or(whole.file_name()));
        last.map_or(name.to_owned(), |last| last.to_string_lossy().into_owned())
    };
    Ok(match (Address::parse(&info.model)?, info.adapter) {
        (Some(address), _) => {
            address.model.as_deref().map_or("a server's unnamed model".into(), bare)
        }
        (None, Some(adapter)) => format!("{} + {}", bare(&info.model), bare(&adapter)),
        (None, None) => bare(&info.model),
    })
}
