//! Keeping the page for offline use, and removing what is stored.

use hopscotch_checkpoints::Shipped;
use hopscotch_web::{
    choice::{CHECKPOINT, FILE_OWNER, SMALL_MODEL},
    protocol::Command,
};
use leptos::{prelude::*, task::spawn_local};

use super::{App, Outcome, Phase};
use crate::{link::Link, offline};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum OfflineCopy {
    #[default]
    None,
    /// The page would open without its host, but could not answer.
    PageOnly,
    Whole,
}

impl App {
    /// Deletes a model or a visitor's file.
    pub fn remove(self, owner: String) {
        if let Some(name) = owner.strip_prefix(FILE_OWNER) {
            return self.remove_document(name.into());
        }
        spawn_local(async move {
            self.list_stored(Command::Remove { model: owner }).await;
            self.check_offline_copy();
            if matches!(self.phase.get(), Phase::Offered(_)) {
                self.offer_again();
            }
        });
    }

    /// The one that answers and rolls out lessons. An exported site's comes with its model.
    fn lesson_checkpoint(self) -> Option<&'static str> {
        let shipped = Shipped::best(SMALL_MODEL, Default::default());
        shipped.filter(|_| self.site.is_none()).map(|it| it.name)
    }

    fn check_command(self) -> Command {
        Command::CheckStored {
            model: self.site.map_or(SMALL_MODEL, |_| CHECKPOINT).into(),
            checkpoint: self.lesson_checkpoint().map(String::from),
        }
    }

    /// It asks a worker of its own, since the model's may be busy or not yet started.
    pub(super) fn check_offline_copy(self) {
        spawn_local(async move {
            if offline::is_stored().await {
                let command = self.check_command();
                let checked = async { Link::start().await?.call(command, drop).await }.await;
                self.offline_copy
                    .set(checked.map_or(OfflineCopy::PageOnly, |_| OfflineCopy::Whole));
            }
        });
    }

    pub(super) async fn store_lesson(self) -> Outcome {
        self.activity.set(Some("Storing the page for offline use…".into()));
        self.use_checkpoint(self.lesson_checkpoint()).await?;
        self.list_stored(Command::ListStored).await;
        let cure = "Check the connection and the browser's free space, reload, and try again";
        let failed = |cause: &str| format!("the page could not be stored: {cause}. {cure}");
        self.call(self.check_command()).await.map_err(|cause| failed(&cause))?;
        offline::store(self.site).await.map_err(|_| failed("its own files were not kept"))?;
        self.offline_copy.set(OfflineCopy::Whole);
        Ok(())
    }

    pub fn remove_offline_copy(self) {
        spawn_local(async move {
            if offline::remove().await.is_ok() {
                self.offline_copy.set(OfflineCopy::None);
            }
        });
    }
}
