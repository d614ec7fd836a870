//! A run's folder. The manifest, traces and verdicts are the record; the scores and the summary are
//! written from them each time, and never read.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hopscotch_data::{Directory, Journal, Storage};
use hopscotch_eval::{Episode, Manifest, Scored, Scorer, Settings, Verdict};
use serde::Serialize;
use serde_json::Value;

use crate::input::read_bytes;
use crate::output::{Output, lock};
use crate::report::note;

const MANIFEST: &str = "run.json";
const TRACES: &str = "traces.jsonl";
const VERDICTS: &str = "verdicts.jsonl";
const SCORES: &str = "scores.jsonl";
const SUMMARY: &str = "summary.json";
const LOCK: &str = ".lock";

/// Reads a run, finished or not, and changes nothing.
pub fn read(folder: &Path) -> Result<Scorer> {
    let manifest = read_manifest(folder)?.with_context(|| {
        format!("{} has no {MANIFEST}; give a folder from `hopscotch eval --out`", folder.display())
    })?;
    let mut run = Scorer::new(manifest);
    let files = Directory::new(folder);
    if files.is_file(TRACES) {
        Journal::read(&files, TRACES, |episode| run.add_episode(episode))?;
    }
    if files.is_file(VERDICTS) {
        Journal::read(&files, VERDICTS, |verdict| run.add_verdict(verdict))?;
    }
    Ok(run)
}

/// A run under way, and the folder that keeps it, if there is one.
pub struct Ledger {
    pub run: Scorer,
    folder: Option<Folder>,
}

struct Folder {
    path: PathBuf,
    /// The run that was here already.
    earlier: Option<Manifest>,
    /// Open once the settings are known to fit.
    traces: Option<Journal>,
    verdicts: Option<Journal>,
    _lock: File,
}

impl Ledger {
    /// Takes the folder, and refuses it at once if the settings known so far do not fit.
    pub fn open(path: Option<&Path>, manifest: Manifest) -> Result<Self> {
        let folder = path.map(Folder::open).transpose()?;
        folder.as_ref().map_or(Ok(()), |folder| folder.check(&manifest.settings))?;
        Ok(Self { run: Scorer::new(manifest), folder })
    }

    /// Completes the settings, and takes up whatever the folder holds.
    pub fn begin(&mut self, settings: Settings) -> Result<()> {
        let run = &mut self.run;
        run.manifest.settings.extend(settings);
        let Some(folder) = &mut self.folder else { return Ok(()) };
        // A run without a reranker has no such key.
        let mut whole = run.manifest.settings.clone();
        whole.entry("reranker".into()).or_default();
        folder.check(&whole)?;
        if run.manifest.judge.is_none() {
            run.manifest.judge = folder.earlier.take().and_then(|earlier| earlier.judge);
        }
        let (files, mut is_resumed) = (Directory::new(&folder.path), false);
        // Journals with no manifest would make the folder someone else's.
        folder.write(MANIFEST, &serde_json::to_vec(&run.manifest)?)?;
        folder.traces = Some(Journal::open(&files, TRACES, |episode| {
            is_resumed = true;
            run.add_episode(episode);
        })?);
        folder.verdicts = Some(Journal::open(&files, VERDICTS, |it| run.add_verdict(it))?);
        if is_resumed {
            note(format_args!("Resuming {}: {} left", folder.path.display(), run.unplayed().len()));
        }
        Ok(())
    }

    pub fn add_episode(&mut self, episode: Episode) -> Result<()> {
        if let Some(Folder { traces: Some(traces), .. }) = &mut self.folder {
            traces.push(&episode)?;
        }
        self.run.add_episode(episode);
        Ok(())
    }

    pub fn add_verdict(&mut self, verdict: Verdict) -> Result<()> {
        if let Some(Folder { verdicts: Some(verdicts), .. }) = &mut self.folder {
            verdicts.push(&verdict)?;
        }
        self.run.add_verdict(verdict);
        Ok(())
    }

    pub fn write_results(&self, summary: &impl Serialize, scored: &[Scored]) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let mut lines = Vec::new();
        for scored in scored {
            serde_json::to_writer(&mut lines, scored)?;
            lines.push(b'\n');
        }
        folder.write(SCORES, &lines)?;
        folder.write(SUMMARY, &serde_json::to_vec_pretty(summary)?)
    }
}

impl Folder {
    fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        ensure!(path.is_dir() || !path.exists(), "--out {shown} is a file; name a folder");
        let lock = lock(&path.join(LOCK), &format!("the run in {shown}"))?;
        let earlier = read_manifest(path)?;
        let is_there = |name: &&str| path.join(name).exists();
        if let Some(name) = [TRACES, VERDICTS, SCORES, SUMMARY].into_iter().find(is_there) {
            ensure!(
                earlier.is_some(),
                "{shown} has a {name} but no {MANIFEST}; give another --out"
            );
        }
        Ok(Self { path: path.to_owned(), earlier, traces: None, verdicts: None, _lock: lock })
    }

    fn check(&self, settings: &Settings) -> Result<()> {
        let differences = self.earlier.as_ref().map(|earlier| {
            let mut settings = settings.clone();
            settings.retain(|name, now| !has_only_moved(earlier.settings.get(name), now));
            earlier.differences(&settings)
        });
        let Some(differences) = differences.filter(|found| !found.is_empty()) else {
            return Ok(());
        };
        bail!(
            "{} holds a run with other settings: {}. Use those, or give another --out",
            self.path.display(),
            differences.join("; ")
        )
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        Output::check(&self.path.join(name))?.write_bytes(bytes)
    }
}

/// Whether both name servers with the same model, or both a retrieval server.
fn has_only_moved(before: Option<&Value>, now: &Value) -> bool {
    fn served(setting: &Value) -> Option<&str> {
        let (_, address) = setting.as_str()?.split_once("://")?;
        Some(address.split_once(['#', ' '])?.1)
    }
    served(now).is_some() && before.and_then(served) == served(now)
}

pub fn read_manifest(folder: &Path) -> Result<Option<Manifest>> {
    let path = folder.join(MANIFEST);
    if !path.exists() {
        return Ok(None);
    }
    let foreign =
        || format!("{} is not from `hopscotch eval`; give another folder", path.display());
    let json: Value = serde_json::from_slice(&read_bytes(&path)?).with_context(foreign)?;
    let (version, known) = (json["version"].as_u64().with_context(foreign)?, Manifest::VERSION);
    ensure!(
        version == u64::from(known),
        "{} has version {version} and this Hopscotch reads version {known}; use the release that \
         wrote it",
        path.display()
    );
    serde_json::from_value(json).map(Some).with_context(foreign)
}
