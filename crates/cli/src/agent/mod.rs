//! From the flags of `ask`, `eval` and `propose` to something that plays episodes.

mod prompts;
mod view;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{
    Cast, Method, Origin, Pack, Passage, Policy, Progress, Retriever, Task, Trace,
};
use hopscotch_engine::Device;
use hopscotch_runtime::{EnginePolicy, PolicyOptions, Report, Scheduler};

pub use prompts::load_pack;
pub use view::watch;

use crate::models::{DecoderPlan, Opened, Record};
use crate::options::{ModelArgs, SamplingArgs};
use crate::retrieval::{RetrievalArgs, RetrievalPlan};

/// The cache that each episode in a batch is given: a typical prompt and its reply.
const TOKENS_AN_EPISODE: usize = 1024;

#[derive(clap::Args)]
pub struct AgentArgs {
    /// A prompt pack: a TOML file, an AceSearcher model card, or default, brief, tool-calls, paper or dr-zero
    /// [default: the adapter's or run's; the model card's for AceSearcher's checkpoints, else default]
    #[arg(long, value_name = "FILE")]
    pub prompts: Option<String>,
    /// The model that gives feedback in the feedback method [default: the same one]
    #[arg(long, value_name = "MODEL")]
    pub critic: Option<String>,
    #[command(flatten)]
    pub retrieval: RetrievalArgs,
    #[command(flatten)]
    pub sampling: SamplingArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

/// The models, the index and the prompts, loaded.
pub struct Agent {
    pub record: Record,
    scheduler: Scheduler,
    critic: Option<Scheduler>,
    player: Player,
}

/// Plays episodes, which advance only inside [`Agent::run`].
pub struct Player {
    method: Method,
    pack: Pack,
    retriever: Option<Box<dyn Retriever>>,
    policy: EnginePolicy,
    critic: Option<EnginePolicy>,
}

impl Agent {
    /// `at_once` is the number of episodes that will run together.
    pub async fn load(args: &AgentArgs, method: Method, at_once: usize) -> Result<Self> {
        ensure!(
            args.critic.is_none() || method == Method::Feedback,
            "only the feedback method has a critic; add --method feedback, or leave --critic out"
        );
        let model = DecoderPlan::new(&args.model)?;
        let critic_args = args.critic.as_deref().map(|critic| args.model.for_another(critic));
        let critic = critic_args.as_ref().map(DecoderPlan::new).transpose().context("--critic")?;
        let retrieval = RetrievalPlan::new(&args.retrieval)?;
        let pack = model.pack(args.prompts.as_deref())?;
        pack.check_method(method)?;

        let mut opened = model.open().await?;
        opened.need_cache(at_once, TOKENS_AN_EPISODE);
        let device = opened.device.clone();
        let retriever = match method.searches() {
            true => Some(retrieval.load(async || Ok(device.clone()), None).await?),
            false => None,
        };
        let (scheduler, mut options, record) = schedule(opened).await?;
        options.temperature = args.sampling.temperature;
        options.top_p = args.sampling.top_p;
        options.seed = args.model.seed;
        let critic = match critic {
            Some(plan) => Some(load_beside(plan, device).await?),
            None => None,
        };

        let policy = scheduler.policy(&options);
        options.adapter = None;
        let critic_policy = critic.as_ref().map(|critic| critic.policy(&options));
        let player = Player { method, pack, retriever, policy, critic: critic_policy };
        Ok(Self { record, scheduler, critic, player })
    }

    /// What its traces will record of it.
    pub fn origin(&self) -> Origin {
        let Player { method, policy, critic, .. } = &self.player;
        self.player.cast(policy, critic.as_ref()).origin(*method)
    }

    /// Drives the models while `episodes` runs. Episodes joined inside it share engine steps.
    pub async fn run<T>(&mut self, episodes: impl AsyncFnOnce(&Player) -> T) -> T {
        let episodes = episodes(&self.player);
        match &mut self.critic {
            None => self.scheduler.run(episodes, async || {}).await,
            Some(critic) => {
                self.scheduler.run(critic.run(episodes, async || {}), async || {}).await
            }
        }
    }
}

impl Player {
    /// `episode` keys the random draws.
    pub async fn ask(
        &self,
        question: &str,
        document: Option<&str>,
        episode: u64,
        observer: impl FnMut(Progress),
    ) -> Result<Report> {
        let policy = self.policy.for_episode(episode);
        let critic = self.critic.as_ref().map(|critic| critic.for_episode(episode));
        let mut task = Task::new(self.method, question);
        task.document = document;
        Ok(hopscotch_agent::run(task, self.cast(&policy, critic.as_ref()), observer).await?.into())
    }

    pub async fn propose(
        &self,
        source: &Passage,
        hops: u32,
        episode: u64,
        observer: impl FnMut(Progress),
    ) -> Result<Trace> {
        let policy = self.policy.for_episode(episode);
        Ok(hopscotch_agent::propose(source, hops, self.cast(&policy, None), observer).await?)
    }

    fn cast<'a>(&'a self, policy: &'a EnginePolicy, critic: Option<&'a EnginePolicy>) -> Cast<'a> {
        let mut cast = Cast::new(&self.pack, policy, self.retriever.as_deref());
        cast.critic = critic.map(|critic| critic as &dyn Policy);
        cast
    }
}

/// Another model, with the same device settings.
pub async fn load_scheduler(args: &ModelArgs, model: &str) -> Result<Scheduler> {
    let args = args.for_another(model);
    load_beside(DecoderPlan::new(&args)?, args.device.open().await?).await
}

async fn load_beside(plan: DecoderPlan<'_>, device: Device) -> Result<Scheduler> {
    Ok(schedule(plan.open_on(device).await?).await?.0)
}

/// The scheduler loads the adapter, so that traces name it.
async fn schedule(mut opened: Opened) -> Result<(Scheduler, PolicyOptions, Record)> {
    let adapter = opened.adapter.take();
    let mut model = opened.load().await?;
    let mut scheduler = Scheduler::new(model.decoder, &model.record.model);
    let mut options = PolicyOptions::default();
    if let Some((name, adapter)) = adapter {
        model.record.adapter = Some(name.clone());
        options.adapter = Some(scheduler.load_adapter(&adapter, name)?);
    }
    Ok((scheduler, options, model.record))
}
