//! From an address to what is on show: on opening the page, on Back, and on following a link.

use hopscotch_web::choice::FILES;
use leptos::prelude::*;

use super::{App, View, choosing::CHOICES};
use crate::{
    address::Address,
    history::{self, Entry},
};

/// How the page looks, whatever it shows.
const LOOK: &[&str] = &["hide", "theme"];
/// What runs live work.
const ENGINE: &[&str] = &["model", "adapter", "device", "kernels"];
/// What makes an address a link to something, and not just a way into the page.
const SUBJECTS: &[&str] = &["corpus", "view", "tour", "q", "example", "step", "open"];
/// What can change while the same episode, group or run stays on show.
const DETAILS: &[&str] = &["hide", "theme", "tour", "step", "open", "alpha", "at", "about"];

impl App {
    /// Shows what the address names, and from then on keeps the address true.
    pub(super) fn open_address(self, has_documents: bool) {
        let mut link = history::link();
        // A return visit opens the visitor's files, but a link keeps the corpus that it was made on.
        if has_documents && !SUBJECTS.iter().any(|name| link.has(name)) {
            link = link.with("corpus", FILES.into());
        }
        let entry = history::entry().unwrap_or(link.into());
        self.settings.load(CHOICES, &entry.address);
        self.start_engine();
        self.enter(entry, false);
        history::mirror(move || (self.shareable(), self.entry()), move || self.arrive());
    }

    /// Goes to a view, and leaves the last one for Back.
    pub fn show(self, view: View) {
        if view != self.view() {
            history::push();
        }
        self.settings.view.set(view.names().0.into());
        self.dismiss();
        if self.is_empty(view) {
            self.fill(self.describe(view).into());
        }
    }

    fn arrive(self) {
        let known = history::entry();
        let is_return = known.is_some();
        let entry = known.unwrap_or_else(|| self.inherit(history::link()).into());
        self.dismiss();
        self.settings.load(&["view"], &entry.address);
        // What a view was doing when it was left goes on.
        let is_unchanged = is_return
            && entry.episode.is_none()
            && !self.is_empty(self.view())
            && self.address().agrees_with(&entry.address, DETAILS);
        self.load_choices(&entry.address);
        self.enter(entry, is_unchanged);
    }

    /// A link that is followed in this tab keeps its look and its model. It never inherits the
    /// corpus, since its question is not meant for that.
    fn inherit(self, link: Address) -> Address {
        // If all else is the same, the visitor has edited these settings in the address bar.
        let is_edit = link.agrees_with(&self.shareable(), &[LOOK, ENGINE].concat());
        let engine = if is_edit || link.has("model") { &[] } else { ENGINE };
        let hide = match is_edit && link.has("hide") {
            true => link.get("hide").into(),
            false => format!("{},{}", self.settings.hide.get(), link.get("hide")),
        };
        self.settings.address(&[LOOK, engine].concat()).and(link).with("hide", hide)
    }

    fn enter(self, entry: Entry, is_unchanged: bool) {
        self.settings.load(&["view", "hide", "theme", "tour"], &entry.address);
        let names: &[&str] = match self.view() {
            View::Ask => &["method", "table", "example", "open", "step"],
            View::Compare => &["compare", "across"],
            View::SelfPlay => &["lesson", "by", "guess", "proposal", "alpha"],
            View::Training => &["run", "at", "about"],
        };
        let is_due = |name: &&str| !is_unchanged || DETAILS.contains(name);
        let names: Vec<_> = names.iter().copied().filter(is_due).collect();
        self.settings.load(&names, &entry.address);
        if !entry.table.is_empty() {
            self.settings.table.set(entry.table.clone());
        }
        if !is_unchanged {
            self.fill(entry);
        }
    }

    fn is_empty(self, view: View) -> bool {
        match view {
            View::Ask => self.player.log.read().is_none(),
            View::Compare => self.columns.read().is_empty(),
            View::SelfPlay => self.lesson.read().is_none(),
            View::Training => self.training.with(|it| !it.is_own && it.history.is_none()),
        }
    }

    /// Gives the present view what its settings and `entry` name.
    fn fill(self, entry: Entry) {
        match self.view() {
            View::Ask => self.resume_asking(entry),
            View::Compare => self.show_comparison(),
            View::SelfPlay => self.show_lesson(&entry.address),
            View::Training => self.show_training(),
        }
    }
}
