//! What the page offers: models, checkpoints, methods and corpora.

use hopscotch_agent::Method;
use hopscotch_checkpoints::{Retired, Shipped};
use hopscotch_formats::Published;
use hopscotch_model::Preset;

use crate::readable_size;

/// The default on a hardware GPU.
pub const LARGE_MODEL: &str = Preset::LARGE;
/// The default everywhere else.
pub const SMALL_MODEL: &str = Preset::SMALL;
/// The choice of model that stands for a site's own checkpoint.
pub const CHECKPOINT: &str = "checkpoint";
/// The choice that stands for its base, with no adapter.
pub const BASE: &str = "base";

/// An exported site's choices of model, each with its label.
pub fn own_models(Published { name, adapter, .. }: &Published) -> Vec<(&'static str, String)> {
    match adapter {
        Some(_) => {
            vec![(CHECKPOINT, format!("{name}, trained")), (BASE, format!("{name}, untrained"))]
        }
        None => vec![(CHECKPOINT, name.clone())],
    }
}
/// The model behind the sample index's vectors.
pub const EMBEDDER: &str = Preset::EMBEDDER;

/// The choices of corpus that are not the address of an index.
pub const SAMPLE: &str = "sample";
/// See [`SAMPLE`].
pub const WIKIPEDIA: &str = "wikipedia";
/// See [`SAMPLE`].
pub const FILES: &str = "files";
/// What a trace calls the index of the visitor's files.
pub const FILES_INDEX: &str = "your files";
/// How the name of each stored file's cache begins, before its key.
pub const CACHE_PREFIX: &str = "hopscotch-v1 ";
/// What the browser's storage calls a visitor's file, before its name.
pub const FILE_OWNER: &str = "your file ";

/// The name in the address of a file on the visitor's device, which is `blob:…#name`.
pub fn local_name(address: &str) -> Option<&str> {
    Some(address.strip_prefix("blob:")?.split_once('#')?.1)
}

/// Whether a passage's source may become a link. Any other scheme could run code or open a program.
pub fn is_web_address(source: &str) -> bool {
    let scheme = source.split_once("://").map_or("", |it| it.0);
    ["http", "https"].iter().any(|it| scheme.eq_ignore_ascii_case(it))
        && !source.contains(char::is_whitespace)
}

/// What to call a preset, a checkpoint or the address of a file.
pub fn short_name(choice: &str) -> &str {
    local_name(choice).unwrap_or_else(|| choice.rsplit('/').next().unwrap_or_default())
}

/// The presets that can answer questions.
pub fn policies() -> impl Iterator<Item = &'static Preset> {
    Preset::all().iter().filter(|preset| preset.shape().is_some())
}

/// The shipped checkpoint that answers. `setting` is its name, `best`, `none` or a local file.
pub fn checkpoint(
    setting: &str,
    model: &str,
    method: Method,
) -> Result<Option<&'static Shipped>, String> {
    match (setting, Shipped::find(setting)) {
        _ if setting == "none" || local_name(setting).is_some() => Ok(None),
        ("best", _) => Ok(Shipped::best(model, method)),
        (_, Some(shipped)) if shipped.base == model => Ok(Some(shipped)),
        (_, Some(shipped)) => {
            Err(format!("{setting} was trained on {}; choose that model", shipped.base))
        }
        (_, None) => Err(format!(
            "there is no checkpoint called \"{setting}\"; use best, none, {}",
            Shipped::names()
        )),
    }
}

/// What a visitor is told whose link names a retired checkpoint.
pub fn retirement(setting: &str) -> Option<String> {
    let file = Retired::find(setting)?.address();
    Some(format!(
        "{setting} is no longer shipped, so the default checkpoint answers. To use it, take {file} from release {}, and choose that file under “Your own model or index”.",
        Retired::RELEASE
    ))
}

/// What a visitor should know before downloading `model`.
pub fn caution(model: &str, hardware_gpu: bool) -> Vec<String> {
    const LARGE: u64 = 500_000_000;
    let Some(preset) = Preset::find(model) else { return Vec::new() };
    let mut cautions = Vec::from_iter(licence_caution(model));
    if preset.weight_bytes() > LARGE {
        let slow = if hardware_gpu { "" } else { " Without a GPU, a question takes many minutes." };
        let size = readable_size(preset.weight_bytes());
        cautions.push(format!(
            "It needs over {size} of memory, which may be too much for a phone.{slow}"
        ));
    } else {
        cautions.push(format!(
            "A model this small is often wrong. With a working GPU, choose {LARGE_MODEL}."
        ));
    }
    cautions
}

/// What a visitor must be told about a preset's licence, which also binds what is trained from it.
pub fn licence_caution(preset: &str) -> Option<String> {
    let preset = Preset::find(preset).filter(|preset| preset.non_commercial)?;
    Some(format!("This model is not for commercial use. Its licence: {}.", preset.licence))
}

#[cfg(test)]
mod tests {
    use hopscotch_formats::Site;

    use super::*;

    #[test]
    fn the_shipped_settings_are_the_defaults() {
        let shipped = Site::parse(include_str!("../../public/site.json")).unwrap();
        assert_eq!(shipped.hub, Site::default().hub);
    }

    #[test]
    fn the_defaults_are_on_offer_and_the_embedder_is_not() {
        let offered = |name| policies().any(|preset| preset.name == name);
        assert!(offered(LARGE_MODEL) && offered(SMALL_MODEL));
        assert!(Preset::find(EMBEDDER).is_some() && !offered(EMBEDDER));
    }

    #[test]
    fn a_checkpoint_goes_only_with_its_own_base() {
        let name = |setting, model| Some(checkpoint(setting, model, Method::Rag).unwrap()?.name);
        assert_eq!(name("small", SMALL_MODEL), Some("small"));
        assert!(name("best", SMALL_MODEL).is_some());
        assert_eq!([name("none", SMALL_MODEL), name("best", "mine.gguf")], [None, None]);
        for (setting, cause) in [("small", SMALL_MODEL), ("bset", "small, medium, large, largest")]
        {
            let error = checkpoint(setting, LARGE_MODEL, Method::Rag).err().unwrap();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn only_an_http_or_https_address_is_a_link() {
        assert!(["http://a.test/b", "HTTPS://a.test/b_(c)#d"].into_iter().all(is_web_address));
        let others =
            ["javascript://%0a1", "data:,https://a", "file:///a", "//a.test", "https.pdf, page 2"];
        assert!(!others.into_iter().any(is_web_address));
    }

    #[test]
    fn the_3b_comes_with_its_licence_and_its_memory() {
        let cautions = caution("qwen2.5-3b", true).concat();
        assert!(cautions.contains("not for commercial use") && cautions.contains("GB of memory"));
    }
}
