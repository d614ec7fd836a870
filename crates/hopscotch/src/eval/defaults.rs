//! What the flags leave open: a new run chooses as `ask` does, and a stored one as it did before.

use anyhow::Result;
use hopscotch_checkpoints::Retired;
use hopscotch_model::Preset;

use super::folder::read_manifest;
use super::{Args, Subject};
use crate::options::ModelArgs;
use crate::prompts::RELEASED_DEFAULT;

pub fn fill_in(mut args: Args) -> Result<Args> {
    if let Some(earlier) = args.out.as_deref().map(read_manifest).transpose()?.flatten() {
        let recorded = |name: &str| earlier.settings.get(name)?.as_str();
        let ModelArgs { model, adapter, .. } = &mut args.session.model;
        // A checkpoint that has since been retired was the best at the time.
        adapter.take_if(|name| {
            name == "best" && recorded("adapter").and_then(Retired::find).is_some()
        });
        let adapter = adapter.get_or_insert_with(|| recorded("adapter").unwrap_or("none").into());
        // A GPU's default rests on a timing and on its free memory. An adapter brings its own base.
        if model.is_none() && matches!(adapter.as_str(), "best" | "none") {
            let is_default = |name: &&str| [Preset::LARGE, Preset::LARGEST].contains(name);
            *model = recorded("model").filter(is_default).map(Into::into);
        }
        args.session.reranker.get_or_insert_with(|| recorded("reranker").unwrap_or("none").into());
        let prompts = &mut args.session.prompts;
        if recorded("pack") == Some(RELEASED_DEFAULT)
            && prompts.as_deref().is_none_or(|it| it == "default")
        {
            *prompts = Some(RELEASED_DEFAULT.into());
        }
        args.method = args.method.or(recorded("method").and_then(|name| name.parse().ok()));
    }
    args.method.get_or_insert_with(|| Subject::Method(args.session.model.usual_method()));
    args.session = args.session.or_best();
    Ok(args)
}
