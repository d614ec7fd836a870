//! Files of data sets, from the hub or from their publishers. A cached one costs no request.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::client::Client;
use super::download::download;
use super::fetch_file;
use super::settings::Settings;
use super::store::Store;
use crate::output::lock;

/// The file `name` of a data set's repository on the hub.
pub fn fetch_dataset_file(repository: &str, name: &str) -> Result<PathBuf> {
    let settings = Settings::from_env()?;
    let store = Store::of_dataset(&settings.cache, repository);
    let found = fetch_file(&settings, &store, &format!("datasets/{repository}"), name)?;
    found.context("the hub has no such file")
}

/// The file at one of the program's own addresses, or with a mirror at `MIRROR/host/path`.
pub fn fetch_published(url: &str) -> Result<PathBuf> {
    let settings = Settings::from_env()?;
    let place = url.split_once("://").map_or(url, |(_, place)| place);
    let path = settings.assets.join("hopscotch").join(place);
    if path.is_file() {
        return Ok(path);
    }
    ensure!(
        !settings.offline,
        "it is not at {}, and HF_HUB_OFFLINE is set; unset that to download it",
        path.display()
    );
    let url =
        settings.data_mirror.as_ref().map_or(url.to_owned(), |base| format!("{base}/{place}"));
    let client = Client::for_publishers(&settings)?;
    let file = client.describe_url(&url)?.context("the server has no such file")?;
    let _guard = lock(&path.with_added_extension("lock"), &file.name)?;
    if !path.is_file() {
        // Named for its version, so that a download resumes only from the same one.
        let blob = path.with_added_extension(&file.etag);
        download(&client, &file, &blob)?;
        fs::rename(&blob, &path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(path)
}
