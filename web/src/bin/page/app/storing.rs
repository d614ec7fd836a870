//! Keeping the page for offline use, and removing what is stored.

use hopscotch_checkpoints::Shipped;
use hopscotch_web::{
    choice::{FILE_OWNER, FILES, SMALL_MODEL, local_name},
    protocol::Command,
};
use leptos::{prelude::*, task::spawn_local};

use super::{App, Outcome, Phase};
use crate::offline;

impl App {
    /// Deletes a model or a visitor's file.
    pub fn remove(self, owner: String) {
        let file = owner.strip_prefix(FILE_OWNER).map(String::from);
        self.documents.write().retain(|known| local_name(known) != file.as_deref());
        spawn_local(async move {
            self.list_stored(Command::Remove { model: owner }).await;
            if file.is_some() && self.corpus() == FILES {
                self.choose_corpus(FILES.into());
            } else if matches!(self.phase.get(), Phase::Offered(_)) {
                self.offer_again();
            }
        });
    }

    pub(super) async fn store_lesson(self) -> Outcome {
        self.activity.set(Some("Storing the page for offline use…".into()));
        for shipped in
            Shipped::all().iter().filter(|it| it.base == SMALL_MODEL && self.site.is_none())
        {
            self.use_checkpoint(Some(shipped.name)).await?;
        }
        self.list_stored(Command::ListStored).await;
        let model = self.site.map_or(SMALL_MODEL, |site| &site.name);
        let is_kept = self.stored.read().iter().any(|it| it.name == model && it.complete);
        if !is_kept || offline::store(self.site).await.is_err() {
            return Err("the page could not be stored. Check the connection and the browser's free space, reload, and try again".into());
        }
        self.is_offline_ready.set(true);
        Ok(())
    }

    pub fn remove_offline_copy(self) {
        spawn_local(async move { self.is_offline_ready.set(offline::remove().await.is_err()) });
    }
}
