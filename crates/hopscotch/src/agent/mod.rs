//! From the flags of `ask`, `eval` and `propose` to something that plays episodes.

mod advisor;
mod prompts;
mod view;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{Agent, Method, Origin, Passage, Policy, Progress, Retriever, Task, Trace};
use hopscotch_engine::Device;
use hopscotch_runtime::{Advisor, PolicyOptions, Report};

pub use advisor::{check_advisor, check_judge, load_advisor};
pub use prompts::load_pack;
pub use view::watch;

use crate::models::{DecoderPlan, Record};
use crate::options::{ModelArgs, SamplingArgs};
use crate::retrieval::{RetrievalArgs, RetrievalPlan};
use crate::server::Server;

/// The cache that each episode in a batch is given: a typical prompt and its reply.
const TOKENS_AN_EPISODE: usize = 1024;

#[derive(clap::Args)]
pub struct AgentArgs {
    /// A prompt pack: a TOML file, an AceSearcher model card, or default, brief, tool-calls, paper or dr-zero
    /// [default: the adapter's or run's; the model card's for AceSearcher's checkpoints, else default]
    #[arg(long, value_name = "FILE")]
    pub prompts: Option<String>,
    /// The model, server, adapter or run that gives feedback in the feedback method [default: the same one]
    #[arg(long, value_name = "MODEL")]
    pub critic: Option<String>,
    #[command(flatten)]
    pub retrieval: RetrievalArgs,
    #[command(flatten)]
    pub sampling: SamplingArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

/// The models, the index and the prompts, loaded. Episodes awaited together share engine steps.
pub struct Session {
    pub record: Record,
    method: Method,
    options: PolicyOptions,
    model: Box<dyn Advisor>,
    critic: Option<Box<dyn Advisor>>,
    retriever: Option<Box<dyn Retriever>>,
}

/// One episode's model and critic.
type Policies = (Box<dyn Policy>, Option<Box<dyn Policy>>);

impl Session {
    /// `at_once` is the number of episodes that will run together.
    pub async fn load(args: &AgentArgs, method: Method, at_once: usize) -> Result<Self> {
        ensure!(
            args.critic.is_none() || method.info().has_critic,
            "only the feedback method has a critic; add --method feedback, or leave --critic out"
        );
        args.critic.as_deref().map(check_advisor).transpose().context("--critic")?;
        let (model, record, retriever) = match args.model.server()? {
            Some(address) => {
                let retrieval = RetrievalPlan::new(&args.retrieval)?;
                let pack = load_pack(args.prompts.as_deref(), None)?;
                pack.check_method(method)?;
                let server = Server::connect(address, pack)?;
                let record = Record::of_server(server.name());
                let retriever =
                    load_retriever(retrieval, method, async || args.model.device.open().await);
                (Box::new(server) as Box<dyn Advisor>, record, retriever.await?)
            }
            None => {
                let plan = DecoderPlan::for_method(&args.model, method).await?;
                let retrieval = RetrievalPlan::new(&args.retrieval)?;
                let pack = plan.pack(args.prompts.as_deref())?;
                pack.check_method(method)?;
                let mut opened = plan.open().await?;
                opened.need_cache(at_once, TOKENS_AN_EPISODE);
                let retriever =
                    load_retriever(retrieval, method, async || Ok(opened.device.clone())).await?;
                let (model, record) = advisor::load_local(opened, pack).await?;
                (model, record, retriever)
            }
        };
        let critic = match &args.critic {
            Some(name) => Some(load_advisor(name, &args.model.device).await.context("--critic")?),
            None => None,
        };
        let options = args.sampling.for_policy(args.model.seed);
        Ok(Self { record, method, options, model, critic, retriever })
    }

    /// What its traces will record of it.
    pub fn origin(&self) -> Origin {
        self.agent(&self.policies(0)).origin(self.method)
    }

    /// `episode` keys the random draws.
    pub async fn ask(
        &self,
        question: &str,
        document: Option<&str>,
        episode: u64,
        observer: impl FnMut(Progress),
    ) -> Result<Report> {
        let mut task = Task::new(self.method, question);
        task.document = document;
        Ok(hopscotch_agent::run(task, self.agent(&self.policies(episode)), observer).await?.into())
    }

    pub async fn propose(
        &self,
        source: &Passage,
        hops: u32,
        episode: u64,
        observer: impl FnMut(Progress),
    ) -> Result<Trace> {
        let policies = self.policies(episode);
        Ok(hopscotch_agent::propose(source, hops, self.agent(&policies), observer).await?)
    }

    fn policies(&self, episode: u64) -> Policies {
        let mut options = self.options.clone();
        options.episode = episode;
        (self.model.policy(&options), self.critic.as_ref().map(|critic| critic.policy(&options)))
    }

    fn agent<'a>(&'a self, (policy, critic): &'a Policies) -> Agent<'a> {
        let mut agent = Agent::new(self.model.pack(), &**policy, self.retriever.as_deref());
        agent.critic = critic.as_deref();
        agent
    }
}

async fn load_retriever(
    plan: RetrievalPlan,
    method: Method,
    device: impl AsyncFnOnce() -> Result<Device>,
) -> Result<Option<Box<dyn Retriever>>> {
    match method.searches() {
        true => Ok(Some(plan.load(device, None).await?)),
        false => Ok(None),
    }
}
