//! Stopping a run from another thread, as on Ctrl-C, with nothing lost.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Shared by a run and whoever may stop it.
#[derive(Debug, Default)]
pub struct Stop {
    is_requested: AtomicBool,
    has_unsaved: AtomicBool,
}

impl Stop {
    /// Asks the run to save, and to end with [`Error::Stopped`](crate::Error::Stopped). Gives whether
    /// it has learning that is not saved. If not, the process may end at once.
    pub fn request(&self) -> bool {
        self.is_requested.store(true, SeqCst);
        self.has_unsaved()
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.is_requested.load(SeqCst)
    }

    pub(crate) fn has_unsaved(&self) -> bool {
        self.has_unsaved.load(SeqCst)
    }

    pub(crate) fn set_unsaved(&self, has_unsaved: bool) {
        self.has_unsaved.store(has_unsaved, SeqCst);
    }
}
