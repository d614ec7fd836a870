//! `--index FOLDER`: a folder's index, kept current in the cache.

use std::path::Path;

use anyhow::{Context, Result};
use hopscotch_documents::Files;
use hopscotch_search::{Index, Mode};

use super::sources::Sources;
use super::{Args, run};
use crate::cache;
use crate::options::DeviceArgs;
use crate::output::lock;
use crate::report::note;

/// The index of `folder` as it is now, with what searching by `mode` needs.
pub async fn of_folder(folder: &Path, mode: Mode, device: &DeviceArgs) -> Result<Index> {
    Files::find(&[folder])?;
    let root =
        folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    // Apart, so that searching by words never needs the embedder and never discards its vectors.
    let kind = if mode.needs_vectors() { Mode::Hybrid } else { Mode::Bm25 };
    let key = cache::lasting_key([root.as_os_str().as_encoded_bytes()]);
    let cure = "a folder's index is kept in the cache; set HOPSCOTCH_CACHE to a folder that can be written";
    let path = cache::private_folder().context(cure)?.join(format!("{key}.{kind}.index"));
    let _guard =
        lock(&path.with_added_extension("lock"), &format!("indexing {}", folder.display()))?;
    if let Some(sources) = Sources::of(&path).filter(Sources::are_current)
        && let Ok(index) = Index::open(&path)
    {
        sources.note_refusals();
        return Ok(index);
    }
    note(format_args!("Indexing {}", folder.display()));
    let mut args = Args::new(root, path);
    (args.retriever, args.device) = (Some(kind), device.clone());
    Ok(run(&args).await?.index)
}
