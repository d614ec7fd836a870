//! What a run searches: the index or the server that it is given, or an index made of its documents.

use std::path::Path;

use anyhow::{Context, Result};
use hopscotch_data::{Directory, Lock, Storage};
use hopscotch_documents::Files;
use hopscotch_grad::ProcessGroup;
use hopscotch_search::{Index, Passage};
use hopscotch_train::{CORPUS_INDEX, Recipe, SharedStorage, lock_folder};

use super::{Args, stored};
use crate::index;
use crate::report::note;
use crate::retrieval::{RetrievalArgs, RetrievalPlan};

/// The search, and the passages that SFT examples and proposers draw on. `None` for a dry run on
/// documents, which are only looked for. If it writes in the run's folder, it takes `lock`.
pub async fn plan(
    recipe: &Recipe,
    args: &Args,
    ranks: &ProcessGroup,
    lock: &mut Lock,
) -> Result<Option<(RetrievalPlan, Vec<Passage>)>> {
    let given =
        RetrievalArgs { index: recipe.index.clone().map(Into::into), retriever: recipe.retriever };
    if recipe.searches_server() {
        let passages = recipe.corpus.as_deref().map(index::passages_of).transpose()?;
        return Ok(Some((
            RetrievalPlan::open(&given, &args.device).await?,
            passages.unwrap_or_default(),
        )));
    }
    let plan = match (&recipe.corpus, args.out.as_ref().filter(|_| !args.dry_run)) {
        (None, _) => RetrievalPlan::open(&given, &args.device).await?,
        (Some(documents), None) => {
            if args.out.as_deref().and_then(|out| stored(out, CORPUS_INDEX)).is_none() {
                Files::find(std::slice::from_ref(documents))?;
            }
            return Ok(None);
        }
        (Some(documents), Some(out)) => {
            if ranks.is_main() {
                make_index(documents, out, recipe, args, lock).await?;
            }
            let folder = Directory::new(out);
            let name = folder.describe(CORPUS_INDEX);
            let bytes = SharedStorage::new(&folder, ranks).read(CORPUS_INDEX);
            let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
            RetrievalPlan::of_index(Index::from_bytes(&name, &bytes)?, name, recipe.retriever)?
        }
    };
    let passages = plan.passages()?;
    Ok(Some((plan, passages)))
}

/// Makes the index in the run's folder, if the run is new.
async fn make_index(
    documents: &Path,
    out: &Path,
    recipe: &Recipe,
    args: &Args,
    lock: &mut Lock,
) -> Result<()> {
    if stored(out, CORPUS_INDEX).is_some() {
        note("The run goes on with the documents as they were when it began.");
        return Ok(());
    }
    Files::find(&[documents.to_owned()])?;
    *lock = lock_folder(&Directory::new(out))?;
    let mut own = index::Args::new(documents, out.join(CORPUS_INDEX));
    (own.retriever, own.device) = (Some(recipe.retriever.unwrap_or_default()), args.device.clone());
    index::run(&own).await?;
    index::Sources::forget(&own.out);
    Ok(())
}
