//! Whether all that an answer needs is stored.

use hopscotch_web::choice::SAMPLE;

use crate::{
    Result,
    adapters::find_shipped,
    locate::{Package, describe_files, read_site},
    reranker,
    search::Search,
};

/// What is in memory does not count, since it may never have been stored, or have been removed.
pub async fn check(model: &str, checkpoint: Option<&str>) -> Result<()> {
    let site = read_site().await?;
    let mut needed = vec![Package::find(&site, model).await?.describe()];
    needed.extend(reranker::find(&site, model).await.map(|it| it.describe()));
    needed.extend(Search::default().describe(&site, SAMPLE).await?);
    if let Some(name) = checkpoint {
        needed.push(describe_files(name, &[&find_shipped(name).await?]));
    }
    match needed.iter().find(|files| files.missing > 0 || files.is_unmeasured) {
        Some(files) => Err(format!("{} is not stored", files.name).into()),
        None => Ok(()),
    }
}
