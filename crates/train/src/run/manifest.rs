//! What a run records of its inputs: for its checkpoints to run by, and to notice if one changes.

use std::collections::BTreeMap;

use hopscotch_data::Storage;
use hopscotch_formats::{RunManifest, Tuning};
use hopscotch_model::{Dtype, Provenance};
use pollster::block_on;
use sha2::{Digest, Sha256};

use super::folder::{self, write_bytes};
use super::{Setup, digest};
use crate::Result;
use crate::error::require;
use crate::recipe::without_folders;

/// What the checkpoints will say of their making. They hold their prompts whole, since a built-in
/// pack may be reworded.
pub(super) fn provenance(setup: &Setup) -> Result<Provenance> {
    let Setup { recipe, checkpoint, pack, .. } = setup;
    Ok(Provenance {
        base: without_folders(&recipe.model),
        fingerprint: Some(block_on(checkpoint.fingerprint())?),
        quant: Some(match recipe.tuning {
            Tuning::Lora => checkpoint.quant(),
            Tuning::Full => recipe.quant.unwrap_or(Dtype::F16),
        }),
        method: Some(setup.data.method().to_string()),
        prompts: Some(pack.name().to_owned()),
        pack_text: Some(pack.toml().to_owned()),
        labelled: Some(setup.labelled()),
    })
}

/// Writes the folder's description, unless an input is no longer what `earlier` says.
pub(super) fn write(
    files: &dyn Storage,
    setup: &Setup,
    provenance: &Provenance,
    earlier: Option<RunManifest>,
) -> Result<()> {
    let mut inputs: BTreeMap<String, String> = setup.data.digests().collect();
    inputs.insert("model".into(), provenance.fingerprint.clone().unwrap_or_default());
    inputs.insert("prompt pack".into(), digest(setup.pack.toml()));
    // Documents beside a server are read at each start, and 0.1.0 split them otherwise under "index".
    let has_documents = setup.recipe.searches_server() && setup.recipe.corpus.is_some();
    let searched = if has_documents { "documents" } else { "index" };
    inputs.extend(setup.index_digest().map(|digest| (searched.into(), digest)));
    for (what, now) in &inputs {
        let then = earlier.as_ref().and_then(|earlier| earlier.inputs.get(what));
        require(then.is_none_or(|then| then == now), || {
            format!(
                "the {what} changed after this run was begun; put back what was there, or give \
                 --out a new folder"
            )
        })?;
    }
    if setup.ranks.world_size() > 1 {
        check_ranks(setup, &inputs)?;
    }
    let recipe = &setup.recipe;
    let own_index = recipe.corpus.as_ref().map(|_| folder::CORPUS_INDEX);
    let index = recipe.index.as_deref().or(own_index).or(setup.data.searches().then_some("sample"));
    let manifest = RunManifest {
        version: RunManifest::VERSION,
        recipe: earlier.map_or_else(|| setup.name.clone(), |earlier| earlier.recipe),
        model: recipe.model.clone(),
        quant: provenance.quant,
        tuning: recipe.tuning,
        method: Some(setup.data.method()),
        prompts: Some(folder::PROMPTS.into()),
        index: index.map(Into::into),
        retriever: recipe.retriever,
        labelled: provenance.labelled.clone(),
        inputs,
    };
    write_bytes(files, RunManifest::FILE, manifest.to_json().as_bytes())?;
    write_bytes(files, folder::PROMPTS, setup.pack.toml().as_bytes())?;
    write_bytes(files, folder::RECIPE, recipe.to_toml()?.as_bytes())
}

/// Ranks that began differently would sum gradients of different weights, and nothing would show it.
fn check_ranks(setup: &Setup, inputs: &BTreeMap<String, String>) -> Result<()> {
    let (version, recipe) = (env!("CARGO_PKG_VERSION"), setup.recipe.to_toml()?);
    let mut own = Sha256::new_with_prefix(format!("{version} {inputs:?} {recipe}"));
    for adapter in setup.adapter.iter().chain(&setup.proposer) {
        own.update(adapter.to_compact()?);
    }
    let all = setup.ranks.all_gather(own.finalize().to_vec());
    require(all.iter().all(|other| *other == all[0]), || {
        "the ranks have different recipes, models, adapters, data or indexes; give each the same \
         files at the same paths, and the same Hopscotch"
            .into()
    })
}
