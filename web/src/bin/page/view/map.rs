//! The map of the index, with each hop's query among the passages that it found.

use hopscotch_web::{
    choice::{FILES, SAMPLE, WIKIPEDIA},
    map::{Map, Point, among},
};
use leptos::prelude::*;

use super::{evidence::title, widgets::*};
use crate::{
    app::App,
    player::{EventLog, Source},
};

/// How many titles are written in, to show what the corpus covers.
const LANDMARKS: usize = 14;
const PIN_LETTERS: usize = 24;
/// A label's room, across and down.
const ROOM: Point = [0.36, 0.07];

/// The side of a hop's square.
const SQUARE: f32 = 0.07;
/// How many of a hop's results are joined to it.
const SPOKES: usize = 4;

/// A hop on the map.
struct Landing {
    query: Point,
    neighbours: Vec<Point>,
    read: Vec<(Point, String)>,
}

pub fn map(app: App) -> AnyView {
    let log = app.player.log.read();
    let corpus = app.corpus();
    let map =
        if corpus == SAMPLE && app.site.is_none() { app.sample_map.read() } else { app.map.read() };
    let about = match corpus.as_str() {
        SAMPLE if app.site.is_none_or(|site| site.is_sample) => {
            "A sample on films, books, music, art, science and places. It is model-written, and may hold errors."
        }
        SAMPLE => "The documents that this site's owner chose.",
        WIKIPEDIA => "Live Wikipedia, which has no map. Each query is sent to it.",
        FILES => "Your own files. They stay in this browser.",
        _ => "A prebuilt index.",
    };
    let is_elsewhere = log.as_ref().is_some_and(|log| match log.source {
        Source::File => corpus != SAMPLE || log.index().is_some_and(|it| !it.starts_with(SAMPLE)),
        Source::Recording => corpus != SAMPLE,
        Source::Live => !log.events.is_empty() && log.choices.corpus != corpus,
    });
    let elsewhere = is_elsewhere
        .then(|| note("The episode on show searched another corpus, so its hops are not drawn."));
    let drawn = map.as_ref().filter(|map| map.passages > 0).map(|map| {
        let log = log.as_ref().filter(|_| !is_elsewhere);
        let landings = log.map(|log| landings(map, log, app.player.shown()));
        let has_places = map.dots.iter().any(|dot| dot.at.is_some());
        all([maybe(has_places.then(|| draw(map, landings.unwrap_or_default()))), contents(map)])
    });
    let heading = h2("label", [text("What it searches")]);
    div("#map", [heading, note(about), maybe(elsewhere), maybe(drawn)])
}

fn landings(map: &Map, log: &EventLog, shown: Option<usize>) -> Vec<Option<Landing>> {
    let landing = |(place, hop): (usize, hopscotch_web::episode::Hop)| {
        let ranked = log.notes.searches.get(place).map_or(&[][..], |search| &search.ranked);
        let find = |id: &str| {
            let noted = ranked.iter().find(|it| it.id == id).and_then(|it| it.at);
            noted.filter(|at| at.iter().all(|it| (0.0..=1.0).contains(it))).or_else(|| map.find(id))
        };
        let passages = hop.passages.filter(|_| !hop.rests_on_guess)?;
        let read: Vec<_> =
            passages.iter().filter_map(|it| Some((find(&it.id)?, title(it).into()))).collect();
        let mut neighbours: Vec<_> =
            ranked.iter().take(SPOKES).filter_map(|it| find(&it.id)).collect();
        neighbours.extend(read.iter().map(|it| it.0));
        Some(Landing { query: among(neighbours.iter().copied())?, neighbours, read })
    };
    log.episode(shown).hops.into_iter().enumerate().map(landing).collect()
}

fn draw(map: &Map, landings: Vec<Option<Landing>>) -> AnyView {
    let landed = || landings.iter().flatten();
    let spokes = landed().flat_map(|hop| hop.neighbours.iter().map(|&at| line([hop.query, at])));
    let paths = vec![
        ("dot", dots(map.dots.iter().filter_map(|dot| dot.at))),
        ("spoke", spokes.collect()),
        ("trail", line(landed().map(|hop| hop.query))),
        ("dot near", dots(landed().flat_map(|hop| hop.neighbours.clone()))),
    ];
    let (mut pins, mut taken) = (Vec::new(), Vec::<Point>::new());
    let mut write = |class, at: Point, words: &str, room: f32| {
        let is_clear = |other: &Point| {
            [0, 1].iter().any(|&axis| (other[axis] - at[axis]).abs() > room * ROOM[axis])
        };
        if taken.iter().all(is_clear) && taken.len() < LANDMARKS {
            taken.push(at);
            // A pin has room for only the last heading of a long path.
            let last = words.rsplit(": ").next().filter(|_| words.len() > PIN_LETTERS);
            pins.push(measured(class, at, last.unwrap_or(words).into()));
        }
    };
    landed()
        .flat_map(|hop| hop.read.first())
        .for_each(|(at, title)| write("pin read", *at, title, 0.8));
    for dot in &map.dots {
        dot.at.inspect(|&at| write("pin", at, &dot.title, 1.4));
    }
    let numbered =
        (1..).zip(&landings).filter_map(|(number, hop): (u32, _)| Some((number, hop.as_ref()?)));
    let mut squares: Vec<Point> = Vec::new();
    for (number, hop) in numbered.clone() {
        let mut at = hop.query;
        // Linked passages lie close, and one square would hide the other.
        while squares
            .iter()
            .any(|other| [0, 1].iter().all(|&axis| (other[axis] - at[axis]).abs() < SQUARE))
        {
            at[0] += if hop.query[0] < 0.5 { SQUARE } else { -SQUARE } / 4.0;
        }
        squares.push(at);
        pins.push(measured("pin landing", at, number.to_string()));
    }
    let says = numbered.filter_map(|(number, hop)| {
        Some(format!(" Hop {number} lands near {}.", hop.read.first()?.1))
    });
    let description = format!("A map of the passages.{}", says.collect::<String>());
    all([
        plot("map", Some(description), paths, pins),
        prose(
            "Each dot is a passage, and those alike in meaning lie close. A numbered square is a hop's query, set among its best results.",
        ),
    ])
}

fn contents(map: &Map) -> AnyView {
    let mut titles: Vec<_> = map.dots.iter().map(|dot| dot.title.as_str()).collect();
    titles.sort_unstable();
    titles.dedup();
    let summary = match map.dots.len() {
        some if some < map.passages => format!("{some} of its {} passages", map.passages),
        1 => "Its one passage".into(),
        every => format!("All {every} passages"),
    };
    disclosure("contents", text(summary), note(titles.join(" · ")))
}
