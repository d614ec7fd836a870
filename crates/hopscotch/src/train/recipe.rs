//! From the arguments of `train` to a recipe that means the same from any folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{Method, Pack};
use hopscotch_checkpoints::Retired;
use hopscotch_model::Preset;
use hopscotch_train::Recipe;

use super::Keys;
use crate::input::read_text;
use crate::models::{Choice, ModelSpec, adapter_named, is_checkpoint};
use crate::retrieval::parse_address;
use crate::server::Address;

/// The recipe's short name, and the recipe.
pub fn read(
    name: &str,
    settings: &[String],
    keys: &Keys,
    out: Option<&Path>,
) -> Result<(String, Recipe)> {
    let path = Path::new(name);
    let text = match Recipe::built_in(name) {
        Some(text) => text.to_owned(),
        None => {
            let built_in = Recipe::built_in_names().collect::<Vec<_>>().join(", ");
            ensure!(
                path.exists(),
                "there is no recipe {name}; give a TOML file, or one of {built_in}"
            );
            read_text(&if path.is_dir() { path.join("recipe.toml") } else { path.to_owned() })?
        }
    };
    let mut recipe = Recipe::parse(name, &text, &[settings, &keys.settings()].concat())?;
    if recipe.adapter.as_deref() == Some("best")
        && let Some(retired) = out.and_then(retired_start)
    {
        recipe.adapter = Some(retired.name.into());
    }
    resolve(&mut recipe)?;
    Ok((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), recipe))
}

/// The retired checkpoint that the run in `out` began from, which was the best at the time.
fn retired_start(out: &Path) -> Option<Retired> {
    let text = read_text(&out.join("recipe.toml")).ok()?;
    Retired::find(&Recipe::parse("", &text, &[""; 0]).ok()?.adapter?)
}

impl Keys {
    fn settings(&self) -> Vec<String> {
        let flags = [
            ("model", self.model.clone()),
            ("quant", self.quant.map(|quant| quant.to_string())),
            ("adapter", self.adapter.clone()),
            ("prompts", self.prompts.clone()),
            ("index", self.index.clone()),
            ("retriever", self.retriever.map(|mode| mode.to_string())),
            ("seed", self.seed.map(|seed| seed.to_string())),
        ];
        flags.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value?))).collect()
    }
}

/// Makes paths absolute, and spells out the quantisation that the model brings.
fn resolve(recipe: &mut Recipe) -> Result<()> {
    ensure!(
        Address::parse(&recipe.model)?.is_none(),
        "a server cannot be the policy: it gives no weights, and its traces hold no token ids for \
         a policy gradient. It can be a stage's teacher, judge or miner; give --model weights"
    );
    // Before anything prints the recipe, since a URL that holds a key is refused.
    recipe.other_models().iter().try_for_each(|name| Address::parse(name).map(drop))?;
    if recipe.searches_server() {
        recipe.index.iter().try_for_each(|url| parse_address(url).map(drop))?;
    }
    let retired = recipe.adapter.as_deref().and_then(Retired::find);
    if let Some(retired) = retired.filter(|_| recipe.model.is_empty()) {
        // A run that goes on needs no file to say so.
        recipe.model = retired.base.into();
    }
    if recipe.model.is_empty() {
        let start = Choice::new(None, recipe.adapter.as_deref(), None)?.with_base()?;
        recipe.model = start.spec.map_or(Preset::SMALL.into(), |spec| spec.to_string());
        recipe.quant = recipe.quant.or(start.quant);
    }
    let choice = Choice::new(Some(&recipe.model), None, None)?;
    recipe.quant = recipe.quant.or(choice.quant);
    match &choice.spec {
        Some(ModelSpec::Preset(preset)) => recipe.quant = recipe.quant.or(Some(preset.quant)),
        // A run is named by its folder, which has its prompts too.
        Some(ModelSpec::Local(_)) => resolve_path(&mut recipe.model)?,
        _ => {}
    }
    // The best may be another by the time that the run is resumed.
    let settle = |name: String| {
        Some(adapter_named(&name, Some(&recipe.model), Method::default())?.to_owned())
    };
    recipe.adapter = recipe.adapter.take().and_then(settle);
    let pack = recipe.prompts.as_mut().filter(|name| Pack::built_in(name).is_none());
    let adapters = recipe.adapter.iter_mut().chain(&mut recipe.proposer_adapter);
    let adapters = adapters.filter(|name| !is_checkpoint(name));
    for name in pack.into_iter().chain(adapters).filter(|it| Path::new(it).exists()) {
        resolve_path(name)?;
    }
    recipe.data = recipe.data.as_deref().map(whole).transpose()?;
    // A run that has its index needs the documents no more.
    recipe.corpus = recipe.corpus.as_deref().map(std::path::absolute).transpose()?;
    ensure!(
        !recipe.index.as_ref().is_some_and(|it| it != "sample" && Path::new(it).is_dir()),
        "a run's documents must not change under it; give a folder as --set corpus=FOLDER, which it indexes once"
    );
    let stages: Vec<String> = recipe.stages.iter().map(|stage| stage.name.clone()).collect();
    recipe.index.iter_mut().chain(&mut recipe.dev.sets).try_for_each(resolve_file)?;
    for stage in &mut recipe.stages {
        stage.files().try_for_each(resolve_path)?;
        let is_local =
            |name: &&mut String| Preset::find(name).is_none() && Path::new(name).exists();
        stage.other_models().into_iter().filter(is_local).try_for_each(resolve_path)?;
        let sets = &mut stage.draw.sets.0;
        for (mut name, weight) in std::mem::take(sets) {
            if !stages.contains(&name) {
                resolve_file(&mut name)?;
            }
            sets.insert(name, weight);
        }
    }
    Ok(())
}

/// For a key that takes a file or a name.
fn resolve_file(name: &mut String) -> Result<()> {
    if Path::new(name).is_file() { resolve_path(name) } else { Ok(()) }
}

fn resolve_path(name: &mut String) -> Result<()> {
    *name = whole(Path::new(name))?.display().to_string();
    Ok(())
}

fn whole(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot open {}", path.display()))
}
