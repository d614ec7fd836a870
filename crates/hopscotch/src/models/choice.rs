//! What `--model` and `--adapter` come to together: a checkpoint brings its base, quantisation and
//! prompts, and the flags override them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hopscotch_agent::{Method, Pack};
use hopscotch_checkpoints::Shipped;
use hopscotch_formats::Tuning;
use hopscotch_model::{Adapter, Checkpoint, Dtype, Preset, Provenance};
use hopscotch_runtime::{check_base, trained_pack};

use super::named::is_adapter;
use super::run::{RunFolder, Which};
use super::shipped::open_checkpoint;
use super::{ModelSpec, is_checkpoint, open};
use crate::prompts::load_pack;
use crate::report::note;

pub struct Choice {
    /// `None` when nothing names a model.
    pub spec: Option<ModelSpec>,
    /// The quantisation that the checkpoint was trained or scored in, if that chose the model.
    pub quant: Option<Dtype>,
    /// The adapter, and what the user called it.
    pub adapter: Option<(String, Adapter)>,
    /// The run that the adapter or the model came from, and the checkpoint's file.
    pub run: Option<(RunFolder, PathBuf)>,
}

impl Choice {
    pub fn new(model: Option<&str>, adapter: Option<&str>, which: Option<Which>) -> Result<Self> {
        let mut choice = Self { spec: None, quant: None, adapter: None, run: None };
        if let Some(model) = model {
            let folder = Preset::find(model).is_none().then(|| RunFolder::find(Path::new(model)));
            match folder.transpose()?.flatten().filter(|run| run.manifest.tuning == Tuning::Full) {
                Some(run) => {
                    let file = run.checkpoint(which)?;
                    (choice.spec, choice.quant) =
                        (Some(ModelSpec::Local(file.clone())), run.manifest.quant);
                    choice.run = Some((run, file));
                }
                None => choice.spec = Some(ModelSpec::parse(model)?),
            }
        }
        if let Some(name) = adapter.and_then(|name| adapter_named(name, model, Method::default())) {
            choice.add_adapter(name, which)?;
        }
        choice.quant = choice.quant.filter(|quant| quant.is_writable());
        Ok(choice)
    }

    fn add_adapter(&mut self, name: &str, which: Option<Which>) -> Result<()> {
        let path = Path::new(name);
        if let Some(adapter) = open_checkpoint(name)? {
            if is_adapter(path).unwrap_or(false) {
                note(format_args!("Taking the checkpoint called {name}. Yours is ./{name}."));
            }
            self.adapter = Some((name.to_owned(), adapter));
            return Ok(());
        }
        ensure!(
            path.exists(),
            "--adapter {name} is not an adapter file, a PEFT folder, a run's folder, {}, best or none",
            Shipped::names()
        );
        let (run, file) = match RunFolder::find(path)? {
            Some(run) if run.manifest.tuning == Tuning::Full => {
                bail!("{name} was fully fine-tuned, so it has no adapter; use --model {name}")
            }
            Some(run) => {
                let file = run.checkpoint(which)?;
                (Some(run), file)
            }
            None => (RunFolder::around(path), path.to_owned()),
        };
        let adapter = Adapter::open_path(&file)?;
        self.run = run.map(|run| (run, file));
        self.adapter = Some((name.to_owned(), adapter));
        Ok(())
    }

    /// With no `--model`, takes the adapter's base, in the quantisation that it was trained on.
    pub fn with_base(mut self) -> Result<Self> {
        let (None, Some((name, adapter))) = (&self.spec, &self.adapter) else { return Ok(self) };
        let Some(base) = self.run().map(|run| run.manifest.model.as_str()).or(adapter.base())
        else {
            return Ok(self);
        };
        let beside = Path::new(name).with_file_name(base);
        let spec = match preset_named(base) {
            Some(preset) => Ok(ModelSpec::Preset(preset)),
            None if beside.exists() => ModelSpec::parse(&beside.to_string_lossy()),
            None => ModelSpec::parse(base),
        };
        self.spec = Some(spec.ok().with_context(|| {
            format!("{name} was trained on {base}, which is not here; say where it is with --model")
        })?);
        self.quant = self.trained_quant().filter(|quant| quant.is_writable());
        Ok(self)
    }

    pub fn run(&self) -> Option<&RunFolder> {
        self.run.as_ref().map(|(run, _)| run)
    }

    /// The quantisation of the base that the adapter was trained against, if it says.
    pub fn trained_quant(&self) -> Option<Dtype> {
        self.adapter.as_ref()?.1.provenance().quant.or_else(|| self.run()?.manifest.quant)
    }

    /// Whether a preset's published GGUF will do. Anyone else's adapter gets the rounding that it
    /// was trained on.
    pub fn suits_published(&self) -> bool {
        let is_shipped = self.adapter.as_ref().is_some_and(|(name, _)| is_checkpoint(name));
        is_shipped || self.trained_quant().is_none()
    }

    /// Opens `spec`, rounded as it was when the adapter was trained unless it is rounded already.
    pub async fn open_as_trained(&self, spec: &ModelSpec) -> Result<Checkpoint> {
        let trained = self.trained_quant().filter(|quant| quant.is_writable());
        if self.quant.is_some() || matches!(spec, ModelSpec::Preset(_)) {
            return open(spec, self.quant.or(trained)).await;
        }
        let stored = open(spec, None).await?;
        match trained.filter(|_| stored.quant().block_len() == 1) {
            Some(quant) => Ok(stored.with_quant(quant)?),
            None => Ok(stored),
        }
    }

    /// The method that the checkpoint was trained to play.
    pub fn method(&self) -> Option<Method> {
        let stated = || self.provenance()?.1.method?.parse().ok();
        self.run().and_then(|run| run.manifest.method).or_else(stated)
    }

    /// The name and provenance of the adapter, or else of a model on disk. A model that cannot be
    /// read is explained when it is opened.
    fn provenance(&self) -> Option<(String, Provenance)> {
        match (&self.adapter, &self.spec) {
            (Some((name, adapter)), _) => Some((name.clone(), adapter.provenance().clone())),
            (None, Some(ModelSpec::Local(path))) => Some((
                path.display().to_string(),
                pollster::block_on(Provenance::of_model(path)).ok()?,
            )),
            (None, _) => None,
        }
    }

    /// The pack that `--prompts` names, or else the checkpoint's, or else the model's.
    pub fn pack(&self, prompts: Option<&str>) -> Result<Pack> {
        match prompts.map_or_else(|| self.own_pack(), |_| Ok(None))? {
            Some(pack) => Ok(pack),
            None => load_pack(prompts, self.spec.as_ref().map(ToString::to_string).as_deref()),
        }
    }

    /// The pack that the checkpoint was trained with, if it says.
    pub fn own_pack(&self) -> Result<Option<Pack>> {
        if let Some(run) = self.run()
            && let Some(name) = &run.manifest.prompts
        {
            let file = || load_pack(Some(&run.path.join(name).to_string_lossy()), None);
            return Pack::built_in(name).map_or_else(file, Ok).map(Some);
        }
        let Some((name, provenance)) = self.provenance() else { return Ok(None) };
        Ok(trained_pack(&name, &provenance)?)
    }

    /// Two presets can have one shape, and before a download only the name tells them apart.
    pub fn check_preset(&self, preset: &Preset) -> Result<()> {
        let Some((name, adapter)) = &self.adapter else { return Ok(()) };
        match adapter.base().and_then(preset_named).filter(|base| base.name != preset.name) {
            Some(base) => bail!("{name} was trained on another base; use --model {}", base.name),
            None => Ok(()),
        }
    }

    /// Refuses other weights than the adapter was trained on, and warns of another quantisation.
    pub async fn check_weights(&self, model: &str, checkpoint: &Checkpoint) -> Result<()> {
        let Some((name, adapter)) = &self.adapter else { return Ok(()) };
        check_base(name, adapter, model, &checkpoint.fingerprint().await?)?;
        // Q4_K_M is what is published, and so what a shipped checkpoint runs on by default.
        let is_usual = is_checkpoint(name) && checkpoint.quant() == Dtype::Q4K;
        let differs = |trained: &Dtype| *trained != checkpoint.quant() && !is_usual;
        if let Some(trained) = self.trained_quant().filter(differs) {
            note(format_args!(
                "Warning: {name} was trained on {trained} weights and these are {}, so it may do worse.",
                checkpoint.quant()
            ));
        }
        Ok(())
    }
}

/// What `--adapter` names, with `best` and `none` settled. With no `model`, the best is the small one's.
pub fn adapter_named<'a>(name: &'a str, model: Option<&str>, method: Method) -> Option<&'a str> {
    match name {
        "none" => None,
        "best" => Shipped::best(model.unwrap_or(Preset::SMALL), method).map(|best| best.name),
        _ => Some(name),
    }
}

/// A shipped checkpoint follows only the methods that it was taught.
pub fn warn_if_untaught(adapter: &str, method: Method) {
    if let Some(shipped) = Shipped::find(adapter).filter(|it| !it.methods.contains(&method)) {
        let taught: Vec<_> = shipped.methods.iter().map(|it| it.name()).collect();
        note(format_args!(
            "Warning: {adapter} was not taught the method {}, so its replies may be nonsense. It knows {}.",
            method.name(),
            taught.join(", ")
        ));
    }
}

/// PEFT knows a preset by its repository.
fn preset_named(name: &str) -> Option<&'static Preset> {
    Preset::find(name).or_else(|| Preset::all().iter().find(|preset| preset.repository == name))
}
