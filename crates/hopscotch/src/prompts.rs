//! From `--prompts`, or the model's own card, to a prompt pack.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::Pack;

use crate::hub::{MODEL_CARD, fetch_card};
use crate::input::read_text;
use crate::models::ModelSpec;

/// The id of release 0.1.0's default pack. An eval run holds no copy of its pack, and needs it to go on.
pub(crate) const RELEASED_DEFAULT: &str = "default@dd9ae6d8";

/// The pack that `prompts` names, or else the one that `model` expects.
pub fn load_pack(prompts: Option<&str>, model: Option<&str>) -> Result<Pack> {
    match prompts {
        Some(RELEASED_DEFAULT) => {
            Ok(Pack::parse(RELEASED_DEFAULT, include_str!("eval/default-0.1.0.toml"))?)
        }
        Some(name) => Pack::built_in(name).map_or_else(|| read_pack(name), Ok),
        None => Ok(model.map(card_pack).transpose()?.flatten().unwrap_or_default()),
    }
}

fn read_pack(name: &str) -> Result<Pack> {
    let path = Path::new(name);
    let built_in = Pack::built_in_names().collect::<Vec<_>>().join(", ");
    ensure!(path.exists(), "there is no prompt pack {name}; give a file, or one of {built_in}");
    let text = read_text(path)?;
    let is_prose = path.extension().is_some_and(|end| end == "md" || end == "txt");
    // Notepad adds .txt to whatever it saves.
    let is_card = is_prose && !text.lines().any(|line| line.trim_start().starts_with("version"));
    Ok(if is_card { Pack::from_model_card(name, &text) } else { Pack::parse(name, &text) }?)
}

/// AceSearcher's checkpoints need their authors' wording, which only their cards have.
fn card_pack(model: &str) -> Result<Option<Pack>> {
    let repository = match ModelSpec::parse(model)? {
        ModelSpec::Preset(preset) => preset.repository.to_owned(),
        ModelSpec::Hub { repository, .. } => repository,
        ModelSpec::Local(folder) => {
            let card = read_text(&folder.join(MODEL_CARD)).ok();
            return Ok(card.and_then(|card| Pack::from_model_card(model, &card).ok()));
        }
    };
    if !Pack::is_in_model_card(&repository) {
        return Ok(None);
    }
    let card = fetch_card(&repository).with_context(|| {
        format!("{model} takes its prompts from its model card (or give them with --prompts)")
    })?;
    Ok(Some(Pack::from_model_card(&format!("{repository}/{MODEL_CARD}"), &read_text(&card)?)?))
}
