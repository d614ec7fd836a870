//! A retriever that makes each search once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
use hopscotch_agent::{Passage, Result, Retriever};

/// Locked while its search runs, so that a second asker waits for the first.
type Slot = Rc<Mutex<Option<Vec<Passage>>>>;

/// Makes each search once, however many episodes ask for it.
pub struct CachedRetriever<'a> {
    retriever: &'a dyn Retriever,
    searches: RefCell<HashMap<(String, usize), Slot>>,
}

impl<'a> CachedRetriever<'a> {
    /// With nothing cached yet.
    pub fn new(retriever: &'a dyn Retriever) -> Self {
        Self { retriever, searches: RefCell::default() }
    }
}

impl Retriever for CachedRetriever<'_> {
    fn name(&self) -> String {
        self.retriever.name()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let slot = self.searches.borrow_mut().entry((query.to_owned(), k)).or_default().clone();
        Box::pin(async move {
            let mut found = slot.lock().await;
            if found.is_none() {
                *found = Some(self.retriever.retrieve(query, k).await?);
            }
            Ok(found.clone().unwrap_or_default())
        })
    }
}
