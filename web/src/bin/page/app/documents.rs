//! Adding and removing the visitor's files.
//!
//! Files are read by a worker of their own, so that adding one needs no download, stops no
//! answer, and cannot take the model down with it.

use std::rc::{Rc, Weak};

use futures::{
    FutureExt,
    future::{AbortHandle, LocalBoxFuture, Shared, abortable},
};
use hopscotch_web::{
    choice::{FILE_OWNER, FILES, short_name},
    own_files::{Added, IfTaken, Unstored},
    protocol::{Command, Loading, Reply},
};
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use web_sys::BroadcastChannel;

use super::{App, Job, Outcome, Phase, unexpected};
use crate::{browser, link::Link};

#[derive(Clone, Copy, Default)]
pub struct Documents {
    /// The addresses of files that are still to be read.
    pub reading: RwSignal<Vec<String>>,
    /// The addresses of files whose names are taken, until the visitor says what to do.
    pub undecided: RwSignal<Vec<String>>,
    pub unstored: RwSignal<Vec<Unstored>>,
    /// What went wrong with the last change, and what else there is to say of it.
    pub refusals: RwSignal<Vec<String>>,
    pub remarks: RwSignal<Vec<String>>,
    /// Whether the files are to be opened once the work under way is done.
    pub are_due: RwSignal<bool>,
    /// Which file of a folder is being read, in words.
    pub progress: RwSignal<Option<String>>,
    /// The worker that is reading, and what ends its present file or folder.
    reader: StoredValue<Option<(Weak<Link>, AbortHandle)>, LocalStorage>,
    /// Tells the page's other tabs of a change to what is stored.
    tabs: StoredValue<Option<BroadcastChannel>, LocalStorage>,
    /// Each change waits for the one before.
    last_change: StoredValue<Option<Shared<LocalBoxFuture<'static, ()>>>, LocalStorage>,
}

impl App {
    pub(super) fn open_documents_when_due(self) {
        Effect::new(move |_| {
            let is_idle = *self.phase.read() == Phase::Ready && self.problem.read().is_none();
            if self.documents.are_due.get() && is_idle {
                untrack(|| self.choose_corpus(FILES.into()));
            }
        });
    }

    /// Keeps up with what other tabs add, replace and remove.
    pub(super) fn follow_other_tabs(self) {
        let Ok(channel) = BroadcastChannel::new("hopscotch-files") else { return };
        let refresh = Closure::<dyn Fn()>::new(move || {
            spawn_local(async move {
                let before = self.stored_documents();
                _ = self.list_documents(None, Command::ListStored).await;
                if self.corpus() == FILES {
                    self.open_documents_soon(&before);
                }
            })
        });
        channel.set_onmessage(Some(refresh.into_js_value().unchecked_ref()));
        self.documents.tabs.set_value(Some(channel));
    }

    pub fn stored_documents(self) -> Vec<String> {
        let stored = self.stored.read();
        stored.iter().filter_map(|it| Some(it.name.strip_prefix(FILE_OWNER)?.into())).collect()
    }

    pub fn unstored_documents(self) -> Vec<String> {
        self.documents.unstored.read().iter().map(|it| it.name.clone()).collect()
    }

    pub fn add_documents(self, addresses: Vec<String>, if_taken: IfTaken) {
        let documents = self.documents;
        documents.undecided.write().retain(|address| !addresses.contains(address));
        documents.reading.write().extend(addresses.clone());
        browser::ask_to_persist();
        self.change_documents(async move {
            let (mut worker, mut placed, mut changed, mut is_any_read) =
                (None, vec![], vec![], false);
            for address in &addresses {
                let original = short_name(address);
                // Files that come together are all wanted.
                let if_taken =
                    if placed.contains(&original) { IfTaken::KeepBoth } else { if_taken.clone() };
                match self.add_document(&mut worker, address, if_taken).await {
                    Ok(added) => {
                        is_any_read = true;
                        placed.extend((!matches!(added, Added::Taken)).then_some(original));
                        changed.extend(self.note_added(address, added));
                    }
                    Err(cause) if cause.contains(original) => {
                        documents.refusals.write().push(cause)
                    }
                    Err(cause) => documents.refusals.write().push(format!("{original}: {cause}")),
                }
            }
            _ = self.list_documents(worker, Command::ListStored).await;
            documents.reading.write().retain(|address| !addresses.contains(address));
            if !changed.is_empty() || (is_any_read && self.corpus() != FILES) {
                self.open_documents_soon(&changed);
            }
        });
    }

    pub fn skip_file(self) {
        let link = self.documents.reader.get_value().and_then(|(link, _)| link.upgrade());
        _ = link.map(|link| link.send(Command::SkipFile));
    }

    pub fn skip_folder(self) {
        self.documents.reader.get_value().inspect(|(_, folder)| folder.abort());
    }

    /// A worker that has crashed, or is still busy with a folder that was skipped, is not used again.
    async fn add_document(
        self,
        worker: &mut Option<Rc<Link>>,
        address: &str,
        if_taken: IfTaken,
    ) -> Outcome<Added> {
        let Documents { progress, reader, remarks, refusals, .. } = self.documents;
        let link = started(worker.take()).await?;
        let (address, unstored) = (address.into(), self.unstored_documents());
        let show = move |update| {
            if let Reply::Loading(Loading::Reading { name, done, total }) = update {
                progress.set(Some(format!("{name}, file {} of {total}", done + 1)));
            }
        };
        let (reply, end) =
            abortable(link.call(Command::AddFile { address, if_taken, unstored }, show));
        reader.set_value(Some((Rc::downgrade(&link), end)));
        let reply = reply.await;
        progress.set(None);
        let reply = reply.map_err(|_| "you skipped it")?;
        *worker = (!link.has_crashed()).then_some(link);
        let Reply::Added { added, remarks: said, skipped } = reply? else { return unexpected() };
        remarks.write().extend(said);
        refusals.write().extend(skipped);
        Ok(added)
    }

    /// Gives the file's name, if it is new.
    fn note_added(self, address: &str, added: Added) -> Option<String> {
        let (documents, address) = (self.documents, address.to_owned());
        match added {
            Added::Taken => documents.undecided.write().push(address),
            Added::Known { name } => {
                documents.remarks.write().push(format!("{name} already holds this text"))
            }
            Added::New { name, stored } => {
                let mut unstored = documents.unstored.write();
                unstored.retain(|it| it.name != name);
                unstored.extend((!stored).then(|| Unstored { name: name.clone(), address }));
                return Some(name);
            }
        }
        None
    }

    /// Puts a file's text in the box of the table.
    pub fn load_table(self, address: String) {
        self.dismiss();
        spawn_local(async move {
            let command = Command::ReadTable { address };
            match async { started(None).await?.call(command, drop).await }.await {
                Ok(Reply::Table { text, warnings }) => {
                    self.type_in(self.settings.table, text);
                    self.documents.refusals.set(warnings);
                }
                other => other.and(unexpected()).unwrap_or_else(|cause| self.complain(cause)),
            }
        });
    }

    pub fn remove_document(self, name: String) {
        self.change_documents(async move {
            let command = Command::Remove { model: format!("{FILE_OWNER}{name}") };
            let running = self.link().ok().filter(|link| !link.has_crashed());
            if let Err(cause) = self.list_documents(running, command).await {
                return self
                    .documents
                    .refusals
                    .write()
                    .push(format!("{name} is not removed. {cause}"));
            }
            self.documents.unstored.write().retain(|it| it.name != name);
            if self.corpus() == FILES {
                self.open_documents_soon(&[name]);
            }
        });
    }

    async fn list_documents(self, worker: Option<Rc<Link>>, command: Command) -> Outcome {
        let reply = started(worker).await?.call(command, drop).await?;
        let Reply::Stored { models } = reply else { return unexpected() };
        self.stored.set(models);
        Ok(())
    }

    fn change_documents(self, change: impl Future<Output = ()> + 'static) {
        let Documents { refusals, remarks, last_change, tabs, .. } = self.documents;
        refusals.write().clear();
        remarks.write().clear();
        let earlier = self.documents_settled();
        let announce = move |()| _ = tabs.get_value().map(|it| it.post_message(&JsValue::NULL));
        let change = earlier.then(|()| change).map(announce).boxed_local().shared();
        last_change.set_value(Some(change.clone()));
        spawn_local(change);
    }

    fn documents_settled(self) -> impl Future<Output = ()> {
        futures::future::OptionFuture::from(self.documents.last_change.get_value()).map(drop)
    }

    /// Nothing under way is abandoned, except the embedding of a file that has `changed`.
    fn open_documents_soon(self, changed: &[String]) {
        let is_busy = match self.phase.get() {
            Phase::Loading(Some(Loading::Indexing { name, .. })) => !changed.contains(&name),
            Phase::Loading(_) | Phase::Working(_) | Phase::Measuring => true,
            Phase::Locating | Phase::Offered(_) | Phase::Ready | Phase::Failed => false,
        };
        if is_busy { self.documents.are_due.set(true) } else { self.choose_corpus(FILES.into()) }
    }

    /// A question that is asked after a change is answered from the files as changed. True if they
    /// must first be opened, which has then begun.
    pub(super) async fn must_open_documents(self) -> bool {
        let is_question = || matches!(self.waiting.get(), Some(Job::Ask | Job::Compare));
        if is_question() {
            self.documents_settled().await;
        }
        let must = self.documents.are_due.get() && is_question();
        if must {
            self.choose_corpus(FILES.into());
        }
        must
    }

    /// Notes the files that could not be opened, each a name and a cause.
    pub(super) fn note_unreadable(self, files: Vec<(String, String)>) {
        for (name, cause) in files {
            self.documents.unstored.write().retain(|it| it.name != name);
            if !self.documents.refusals.read().contains(&cause) {
                self.documents.refusals.write().push(cause);
            }
        }
    }
}

async fn started(worker: Option<Rc<Link>>) -> Outcome<Rc<Link>> {
    match worker {
        Some(link) => Ok(link),
        None => Link::start().await.map(Rc::new),
    }
}
