//! What a release archive puts beside the binary.

use std::path::PathBuf;

use hopscotch_model::{Dtype, Preset};

/// The built page: the archive's, or else where `scripts/serve` leaves it.
pub fn page() -> PathBuf {
    archived_page().unwrap_or("dist".into())
}

/// The page's copy of a preset, which spares a download.
pub(crate) fn model(preset: &Preset, quant: Dtype) -> Option<PathBuf> {
    let file = archived_page()?.join(format!("models/{}.{quant}.gguf", preset.name));
    file.is_file().then_some(file)
}

/// The archive's own folder and its page's, each of which has the checkpoints.
pub(crate) fn archive_folders() -> impl Iterator<Item = PathBuf> {
    binary_folder().into_iter().chain(archived_page())
}

fn archived_page() -> Option<PathBuf> {
    let page = binary_folder()?.join("page");
    page.join("index.html").is_file().then_some(page)
}

fn binary_folder() -> Option<PathBuf> {
    // The binary may have been reached through a link on the PATH.
    Some(std::env::current_exe().ok()?.canonicalize().ok()?.parent()?.to_owned())
}
