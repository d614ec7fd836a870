//! What a run searches: the index that it is given, or one made of its documents.

use anyhow::{Context, Result};
use hopscotch_search::Files;
use hopscotch_train::{CORPUS_INDEX, Recipe, stored_index};

use super::Args;
use crate::commands::index;
use crate::retrieval::{RetrievalArgs, RetrievalPlan};
use crate::terminal::note;

/// `None` for a dry run on documents, which are only looked for.
pub async fn plan(recipe: &Recipe, args: &Args) -> Result<Option<RetrievalPlan>> {
    let stored = args.out.as_deref().and_then(stored_index);
    let index = match (&recipe.corpus, stored) {
        (None, _) => recipe.index.clone().map(Into::into),
        (Some(_), Some(stored)) => {
            note("The run goes on with the documents as they were when it began.");
            Some(stored)
        }
        (Some(documents), None) => {
            Files::find(std::slice::from_ref(documents))?;
            let Some(out) = args.out.as_ref().filter(|_| !args.dry_run) else { return Ok(None) };
            std::fs::create_dir_all(out)
                .with_context(|| format!("cannot make {}", out.display()))?;
            let (path, mode) = (out.join(CORPUS_INDEX), recipe.retriever.unwrap_or_default());
            index::of_documents(documents, &path, mode, &args.device).await?;
            Some(path)
        }
    };
    RetrievalPlan::new(&RetrievalArgs { index, retriever: recipe.retriever }).map(Some)
}
