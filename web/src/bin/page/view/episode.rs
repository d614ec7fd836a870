//! An episode as a graph: rows of cards, joined by lines.

use hopscotch_agent::MethodInfo;
use hopscotch_web::{
    episode::Episode,
    graph::{Card, leads_to, rows},
};

use super::widgets::*;
use crate::{app::App, player::EventLog};

#[derive(Clone, Copy)]
pub struct EpisodeView<'a> {
    /// Without it, the cards neither open nor have ids.
    pub app: Option<App>,
    pub log: &'a EventLog,
    /// As much of the log as is revealed.
    pub episode: &'a Episode,
    /// Whether the model is writing it now.
    pub running: bool,
}

impl EpisodeView<'_> {
    pub fn draw(self) -> AnyView {
        let rows = rows(self.episode, self.log.method.searches());
        let mut views = vec![self.heading(rows.is_empty())];
        for (place, row) in rows.iter().enumerate() {
            let above = place.checked_sub(1).map_or(&[Card::Plan][..], |above| &rows[above]);
            views.push(self.lines(above, row));
            views.push(div("row", row.iter().map(|&card| self.card(card))));
        }
        views.extend(self.episode.setback.iter().chain(&self.episode.notices).map(note));
        div("board", views)
    }

    fn heading(self, is_alone: bool) -> AnyView {
        let MethodInfo { label: name, description: how, .. } = *self.log.method.info();
        let table = self.log.notes.document.as_ref().map(|table| pre("document", [text(table)]));
        let reading =
            (self.running && is_alone).then(|| p("note writing", [text("Reading the question")]));
        if self.app.is_none() {
            return maybe(reading);
        }
        let about = prose(format!("{name}. {how}"));
        div("asked", [heading(&self.log.question), maybe(table), about, maybe(reading)])
    }

    fn lines(self, above: &[Card], below: &[Card]) -> AnyView {
        let centre = |place: usize, row: &[Card]| (100 * place + 50) / row.len();
        let (mut path, is_column) = (String::new(), above.len() + below.len() == 2);
        for (start, &from) in above.iter().enumerate() {
            for (end, _) in below
                .iter()
                .enumerate()
                .filter(|it| is_column || leads_to(self.episode, from, *it.1))
            {
                let (start, end) = (centre(start, above), centre(end, below));
                path += &format!("M{start} 0C{start} 60 {end} 40 {end} 100");
            }
        }
        plot("lines", None, vec![("", path)], Vec::new())
    }
}
