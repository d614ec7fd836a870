//! From what is on show to its address. This is the only way in which the address is made, so it
//! holds nothing of another view, and no setting that has no effect.

use hopscotch_web::{
    choice::{FILES, local_name},
    graph::rows,
    lesson::{Group, Paper},
    recordings::TABLE,
};
use leptos::prelude::*;

use super::{App, Job, View, choosing::CHOICES};
use crate::{
    address::{Address, given, number},
    history::Entry,
    player::{EventLog, Source},
};

impl App {
    /// All that is on show, for this tab's own use.
    pub(super) fn address(self) -> Address {
        let theme = given(self.settings.theme).filter(|it| it == "light" || it == "dark");
        Address::default()
            .with("view", self.view().names().0.into())
            .with("hide", self.hidden().join(","))
            .with_some("theme", theme)
            .with_some("tour", self.tour_stop())
            .and(self.settings.address(CHOICES))
            .and(self.describe(self.view()))
    }

    /// The address to share. It names no file on this device, nor a question that needs one.
    pub fn shareable(self) -> Address {
        let address = self.address();
        let is_local = |name: &&str| local_name(address.get(name)).is_some();
        let local: Vec<_> = CHOICES.iter().copied().filter(is_local).collect();
        let mut link = address.without(&local);
        if !local.is_empty() {
            let is_live = self.recorded_comparison().is_none();
            link = link.without(&["q", "plan", "strike"]).without(if is_live {
                &["compare"]
            } else {
                &[]
            });
        }
        // Recordings and lessons are of the sample, and whoever follows the link has no such files.
        let is_of_sample = match self.view() {
            View::Ask => self.example().is_some(),
            View::Compare => self.recorded_comparison().is_some(),
            View::SelfPlay | View::Training => true,
        };
        if is_of_sample && self.corpus() == FILES {
            link = link.without(&["corpus"]);
        }
        match self.view() {
            View::Ask if !link.has("q") && self.holds_own_episode() => {
                link.without(&["step", "open"]).with("method", self.method().name().into())
            }
            _ => link,
        }
    }

    /// What is on show and not in the link, in words.
    pub fn left_out(self) -> Option<&'static str> {
        let (address, link) = (self.address(), self.shareable());
        let is_live = self.player.log.read().as_ref().is_some_and(|it| it.source == Source::Live);
        match self.view() {
            _ if CHOICES.iter().any(|name| address.has(name) && !link.has(name)) => {
                Some("the files on your device, and what was asked with them")
            }
            View::Ask if !link.has("q") && self.holds_own_episode() => Some(match is_live {
                true => "the question, which was asked with other choices",
                false => "the trace that you opened",
            }),
            View::Training if self.training.read().is_own => Some("your run"),
            _ => None,
        }
    }

    pub(super) fn entry(self) -> Entry {
        let is_due = self.view() == View::Ask && self.holds_own_episode();
        // After a failure, a reload should try again.
        let is_settled = |log: &&EventLog| {
            log.finished.is_some() || !(self.is_pending(Job::Ask) || self.problem.read().is_some())
        };
        let episode =
            self.player.log.read().as_ref().filter(|_| is_due).filter(is_settled).cloned();
        Entry { address: self.address(), episode, table: self.settings.table.get() }
    }

    /// Whether the Ask view has a live or an opened episode, and no recording is on its way.
    fn holds_own_episode(self) -> bool {
        self.example().is_none() && self.player.log.read().is_some()
    }

    pub(super) fn describe(self, view: View) -> Address {
        match view {
            View::Ask => {
                self.describe_form().and(self.describe_question()).and(self.describe_player())
            }
            View::Compare => self.describe_comparison(),
            View::SelfPlay => self.describe_lesson(),
            View::Training => self.describe_training(),
        }
    }

    /// A recording brings its own method and table, and the first needs no name.
    fn describe_form(self) -> Address {
        let (method, table, example) = (self.method(), self.document(), self.example());
        let is_as_recorded = example.as_ref().is_some_and(|it| it.method == method)
            && (!self.reads_table() || table.as_deref() == Some(TABLE));
        if is_as_recorded {
            let first = self.default_example().map(|it| it.key);
            let key = example.map(|it| it.key).filter(|key| Some(key) != first.as_ref());
            return Address::default().with_some("example", key);
        }
        let is_untouched =
            given(self.settings.method).is_none() && self.player.log.read().is_none();
        Address::default()
            .with_some("example", example.map(|it| it.key))
            .with_some("method", (!is_untouched).then(|| method.name()))
            .with_some("table", table)
    }

    /// A question stands only beside the choices that it was asked with. Beside others it would give
    /// another episode, and might be sent to Wikipedia.
    fn describe_question(self) -> Address {
        let log = self.player.log.read();
        let is_current = |log: &&EventLog| {
            self.holds_own_episode()
                && log.source == Source::Live
                && (log.method, &log.notes.document) == (self.method(), &self.document())
                && self.is_chosen(&log.choices, Job::Ask)
        };
        let Some(log) = log.as_ref().filter(is_current) else { return Address::default() };
        let edits = &log.notes.edits;
        let struck: Vec<_> = edits.struck.iter().map(|(hop, id)| format!("{hop} {id}")).collect();
        Address::default()
            .with("q", log.question.clone())
            .with("plan", edits.plan.join("\n"))
            .with("strike", struck.join("\n"))
    }

    /// Until an episode is over, the step and the card that a link names may be still to come.
    fn describe_player(self) -> Address {
        let (player, open) = (self.player, self.settings.open.get());
        let (step, open) = match &*player.log.read() {
            None if self.example().is_none() => (None, None),
            Some(log) if log.finished.is_some() => {
                let cards = rows(&log.episode(player.shown()), log.method.searches()).concat();
                let is_drawn = cards.iter().any(|card| card.key() == open);
                (player.is_paused().then(|| player.position()), is_drawn.then_some(open))
            }
            _ => (number(self.settings.step), Some(open)),
        };
        Address::default().with_some("open", open).with_some("step", step)
    }

    /// This view offers no choice of model or corpus, so a live question takes its own along.
    fn describe_comparison(self) -> Address {
        let (place, used) = (self.recorded_comparison(), self.compared_with.read());
        let address = match place {
            Some(place) => {
                Address::default().with_some("compare", (place > 0).then_some(place + 1))
            }
            None if self.is_chosen(&used, Job::Compare) => self.settings.address(&["compare"]),
            None => (self.settings.address(&["compare"]))
                .with_some("model", used.model.as_ref())
                .with("adapter", used.adapter.clone())
                .with("corpus", used.corpus.clone()),
        };
        address.with_some("across", self.is_across_methods().then_some("methods"))
    }

    /// A vote goes only with the seed of the group that it was cast on.
    fn describe_lesson(self) -> Address {
        let (it, paper, shown) = (self.settings, self.paper(), self.lesson.read());
        let by = Some(self.stage().player).filter(|name| *it.by.read() == *name);
        let address = Address::default()
            .with_some("lesson", (paper != Paper::AceSearcher).then(|| paper.key()))
            .with_some("by", by)
            .with_some("alpha", self.alpha().filter(|_| paper == Paper::A2Search))
            .with_some("guess", self.is_guessing().then(|| it.guess.get()));
        if self.is_pending(Job::Lesson) {
            return address.and(self.next_group.get());
        }
        let (plans, proposals) = match shown.as_ref().map(|(lesson, _)| &lesson.group) {
            Some(Group::AceSearcher(group)) => (group.plans.len(), 0),
            Some(Group::DrZero(groups)) => (0, groups.iter().flatten().count()),
            Some(Group::A2Search(_) | Group::Cafe(_)) => (0, 0),
            None => (usize::MAX, usize::MAX),
        };
        let among = |setting, count| number(setting).filter(|place| (1..=count).contains(place));
        let picks = Address::default()
            .with_some("seed", shown.as_ref().and_then(|(_, seed)| *seed))
            .with_some("guess", among(it.guess, plans))
            .with_some("proposal", among(it.proposal, proposals));
        address.and(picks)
    }

    fn describe_training(self) -> Address {
        let (it, training) = (self.settings, self.training.read());
        if training.is_own {
            return Address::default();
        }
        let checkpoints = &training.progress.checkpoints;
        let questions = checkpoints.first().map_or(0, |first| first.attempts.len());
        let is_loading = training.history.is_none();
        let below = |setting, count| number(setting).filter(|&place| is_loading || place < count);
        let run = self.shipped_run().map(|run| run.name).filter(|name| *it.run.read() == *name);
        Address::default()
            .with_some("run", run)
            .with_some("at", below(it.at, checkpoints.len()))
            .with_some("about", below(it.about, questions))
    }
}
