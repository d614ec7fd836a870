//! A static folder that runs a checkpoint in a browser.

mod corpus;
mod examples;
mod page;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use hopscotch_agent::{Input, Method};
use hopscotch_formats::{Checksums, Published, Site};
use hopscotch_model::{Adapter, Checkpoint, Config};
use hopscotch_runtime::LocalReranker;
use hopscotch_search::Mode;

use super::folder::Folder;
use super::{Args, adapter, checksums, inputs, spec_of};
use crate::models::{self, Choice, ModelSpec};
use crate::options::DeviceArgs;
use crate::report::{note, quoted};
use crate::reranker::{self, RerankerChoice};
use crate::retrieval::{RetrievalArgs, RetrievalPlan};

const ADAPTER: &str = "checkpoint.adapter";
const PROMPTS: &str = "prompts.toml";
const INDEX: &str = "corpus.index";
const HISTORY: &str = "history.json";

#[derive(clap::Args)]
#[command(next_help_heading = "Site")]
pub struct SiteArgs {
    /// The page's heading
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// A question to offer, with a recording of its answer; may be repeated
    #[arg(long, value_name = "QUESTION")]
    pub example: Vec<String>,
    /// A text file with such a question on each line, or a question set as `eval` reads them
    #[arg(long, value_name = "FILE")]
    pub examples: Option<PathBuf>,
    /// What visitors search: a folder, a file from `hopscotch index`, or sample [default: the run's]
    #[arg(long)]
    pub index: Option<PathBuf>,
    /// How to rank passages [default: the run's, or as the index was built]
    #[arg(long, value_name = "hybrid|dense|bm25")]
    pub retriever: Option<Mode>,
    /// The cross-encoder that visitors download, where the prompts ask for one. auto takes
    /// ms-marco-minilm if the model is a preset, and else none [default: auto]
    #[arg(long, value_name = "auto|none|MODEL")]
    pub reranker: Option<String>,
    /// The built page: what `scripts/serve --build-only` makes, or another site
    /// [default: the release's page, else dist]
    #[arg(long, value_name = "DIR")]
    pub page: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

impl SiteArgs {
    /// One of these flags that the user gave, if any.
    pub(super) fn first_given(&self) -> Option<&'static str> {
        let flags = [
            ("--title", self.title.is_some()),
            ("--example", !self.example.is_empty()),
            ("--examples", self.examples.is_some()),
            ("--index", self.index.is_some()),
            ("--retriever", self.retriever.is_some()),
            ("--reranker", self.reranker.is_some()),
            ("--page", self.page.is_some()),
        ];
        flags.into_iter().find(|&(_, given)| given).map(|(flag, _)| flag)
    }

    async fn retrieval(&self, choice: &Choice) -> Result<RetrievalPlan> {
        let run = choice.run().filter(|_| self.index.is_none());
        let args = RetrievalArgs {
            index: self.index.clone().or_else(|| run?.manifest.index.clone()),
            retriever: self.retriever.or_else(|| run?.manifest.retriever),
        };
        if let Some(wiki) = args.wiki()? {
            bail!(
                "a site cannot search {}; give --index a file from `hopscotch index`, or sample",
                wiki.name()
            );
        }
        let plan = RetrievalPlan::open(&args, &self.device).await.map_err(|error| match run {
            Some(_) => error.context("the run's index cannot be used (name another with --index)"),
            None => error,
        })?;
        ensure!(
            !plan.is_remote(),
            "a site cannot search a server; give --index a file from `hopscotch index`, or sample"
        );
        Ok(plan)
    }
}

pub async fn export(args: &Args, choice: Choice) -> Result<Vec<PathBuf>> {
    let title = args.site.title.as_deref().map(str::trim);
    ensure!(title != Some(""), "--title is empty; give some text, or leave it out");
    let page = page::read(args.site.page.as_deref())?;
    let retrieval = args.site.retrieval(&choice).await?;
    let trained_method = choice.method().filter(|method| Method::ALL.contains(method));
    let method = args.method.or(trained_method).unwrap_or_default();
    ensure!(
        method.info().input != Input::Document,
        "a site cannot start with `{method}`, since its examples have no table or text; choose another --method"
    );
    let pack = choice.pack(args.prompts.as_deref())?;
    pack.check_method(method)?;
    let methods: Vec<_> =
        Method::ALL.iter().copied().filter(|&one| pack.check_method(one).is_ok()).collect();
    let is_preset = spec_of(&choice)?.preset().is_some();
    let reranker = RerankerChoice::parse(args.site.reranker.as_deref())?
        .settle(LocalReranker::is_used_by(&pack), is_preset)?;
    let is_sample = retrieval.is_sample();
    let questions =
        examples::questions(&args.site, is_sample && method.info().input == Input::Question)?;
    let history = choice
        .run
        .as_ref()
        .map(|(run, file)| super::history::read(run, file))
        .transpose()?
        .flatten();
    let mut folder = Folder::begin(&args.out, "site", inputs(&choice))?;

    let (spec, base) = (spec_of(&choice)?, args.open_base(&choice, args.quant).await?);
    ensure!(
        matches!(base.config(), Config::Decoder(_)),
        "{spec} encodes text and cannot write it; give --model a language model"
    );
    let device = args.site.device.open().await?;
    let corpus = corpus::publishable(retrieval.into_index(&device).await?)?;
    folder.write(corpus::DOCUMENTS, corpus::announce(&corpus.index, &pack).as_bytes())?;
    folder.write(INDEX, &corpus.index.to_bytes()?)?;
    folder.write(PROMPTS, pack.toml().as_bytes())?;

    // A fully fine-tuned model is a file called best.gguf, and its base says more.
    let tuned = choice.run().filter(|_| choice.adapter.is_none());
    let origin =
        tuned.and_then(|run| ModelSpec::parse(&run.manifest.model).ok()).unwrap_or(spec.clone());
    let name = short_name(&origin) + if tuned.is_some() { "-tuned" } else { "" };
    let model_file = add_model(&mut folder, &name, &base).await?;
    let mut embedder = None;
    if let Some(spec) = &corpus.embedder {
        let checkpoint = models::open(spec, None).await?;
        embedder = Some(add_encoder(&mut folder, spec, "embedder", checkpoint).await?);
    }
    let mut cross_encoder = None;
    if let Some(spec) = &reranker {
        let checkpoint = reranker::open(spec).await?;
        cross_encoder = Some(add_encoder(&mut folder, spec, "reranker", checkpoint).await?);
    }
    let mut shipped = None;
    if let Some((_, adapter)) = &choice.adapter {
        let bytes = adapter::described(args, &choice, adapter, Some(&base)).await?.to_compact()?;
        folder.write(ADAPTER, &bytes)?;
        shipped = Some(Adapter::from_compact(ADAPTER, &bytes)?);
    }

    let (embedder_file, embedder) = embedder.unzip();
    let (reranker_file, reranker) = cross_encoder.unzip();
    let contents = examples::Contents {
        name: &name,
        base,
        adapter: shipped,
        embedder,
        reranker,
        index: corpus.index,
        pack,
        method,
    };
    let examples = examples::record(&questions, contents, &device, &mut folder).await?;
    if let Some(history) = &history {
        folder.write(HISTORY, history.to_json().as_bytes())?;
    }
    for (name, bytes) in page {
        folder.write(&name, &bytes)?;
    }
    let site = Site::exported(Published {
        title: title.map(Into::into),
        name,
        preset: origin.preset().map(|preset| preset.name.into()),
        model: model_file,
        adapter: choice.adapter.as_ref().map(|_| ADAPTER.into()),
        prompts: PROMPTS.into(),
        method,
        methods,
        index: INDEX.into(),
        is_sample,
        embedder: embedder_file,
        reranker: reranker_file,
        examples,
        history: history.map(|_| HISTORY.into()),
    });
    folder.write(Checksums::FILE, checksums::list(folder.draft())?.to_json().as_bytes())?;
    folder.write(Site::FILE, site.to_json().as_bytes())?;
    let paths = folder.finish()?;
    note(format_args!(
        "Try it with `hopscotch serve {}`, then copy it to any static host.",
        quoted(&args.out)
    ));
    Ok(paths)
}

/// Writes weights into `models/`, and gives the file's name there.
async fn add_model(folder: &mut Folder, name: &str, checkpoint: &Checkpoint) -> Result<String> {
    let file = format!("{name}.{}.gguf", checkpoint.quant());
    let path = format!("models/{file}");
    models::write(checkpoint, folder.file(&path)?, &format!("Writing {path}")).await?;
    Ok(file)
}

/// As [`add_model`], and hands the weights back.
async fn add_encoder(
    folder: &mut Folder,
    spec: &ModelSpec,
    role: &str,
    checkpoint: Checkpoint,
) -> Result<(String, Checkpoint)> {
    // The role keeps it apart from a language model of the same name.
    let name =
        spec.preset().map_or_else(|| format!("{}-{role}", short_name(spec)), |it| it.name.into());
    Ok((add_model(folder, &name, &checkpoint).await?, checkpoint))
}

/// A model's name in letters that need no escaping in an address.
fn short_name(spec: &ModelSpec) -> String {
    let name = spec.public_name();
    let name = adapter::last_part(&name).trim_end_matches(".gguf");
    let plain = name.replace(|c: char| !(c.is_ascii_alphanumeric() || "-_.".contains(c)), "-");
    Some(plain.trim_matches(['.', '-']))
        .filter(|name| !name.is_empty())
        .unwrap_or("model")
        .to_owned()
}
