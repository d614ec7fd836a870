//! The few kinds of element that the views are built from. Each kind compiles once, which keeps
//! the page's code small, and every string becomes a text node or an attribute's value.

use std::rc::Rc;

pub use leptos::prelude::AnyView;
use leptos::{ev::SubmitEvent, prelude::*};
use web_sys::File;

use crate::files::receive;

pub type Handler<T = ()> = Box<dyn Fn(T)>;

pub fn nothing() -> AnyView {
    ().into_any()
}

pub fn maybe(view: Option<AnyView>) -> AnyView {
    view.unwrap_or_else(nothing)
}

pub fn all(views: impl IntoIterator<Item = AnyView>) -> AnyView {
    Vec::from_iter(views).into_any()
}

/// Drawn again when a signal that it reads changes. Leptos patches the elements in place.
pub fn changing(draw: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    (Box::new(draw) as Box<dyn FnMut() -> AnyView + Send>).into_any()
}

pub fn text(text: impl Into<String>) -> AnyView {
    text.into().into_any()
}

fn named(id: &'static str) -> Option<&'static str> {
    Some(id).filter(|id| !id.is_empty())
}

macro_rules! elements {
    ($($tag:ident)*) => {$(
        /// `name` is its classes, or with a `#` its id.
        pub fn $tag(name: &'static str, children: impl IntoIterator<Item = AnyView>) -> AnyView {
            let (id, class) = name.strip_prefix('#').map_or(("", name), |id| (id, ""));
            leptos::html::$tag().id(named(id)).class(class).child(all(children)).into_any()
        }
    )*};
}

elements!(div p span h2 h3 ol ul li pre mark b);

pub fn note(words: impl Into<String>) -> AnyView {
    p("note", [text(words)])
}

/// A warning about an answer or a score.
pub fn flag(words: impl Into<String>) -> AnyView {
    p("flag", [text(words)])
}

/// A paragraph that teaches, and that a teacher may hide.
pub fn prose(words: impl Into<String>) -> AnyView {
    p("prose", [text(words)])
}

/// Where what is on show came from, its first words in bold.
pub fn credit(opening: &str, rest: impl Into<String>) -> AnyView {
    p("", [b("", [text(opening)]), text(rest)])
}

pub fn heading(words: impl Into<String>) -> AnyView {
    h2("", [text(words)])
}

pub fn label(words: impl Into<String>) -> AnyView {
    span("label", [text(words)])
}

/// A link that leaves this tab, and its model, as they are.
pub fn link(address: &str) -> AnyView {
    view! { <a href=address.to_owned() target="_blank" rel="noreferrer">{text(address)}</a> }
        .into_any()
}

/// A button's state.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Plain,
    /// It stays focusable, because a truly disabled button loses the keyboard's place.
    Unavailable(bool),
    Pressed(bool),
    Expanded(bool),
}

pub fn button(name: &'static str, words: impl Into<String>, press: impl Fn() + 'static) -> AnyView {
    stateful_button(name, State::Plain, words, press)
}

/// One of several options, pressed if it is the chosen one.
pub fn chip(words: impl Into<String>, is_chosen: bool, choose: impl Fn() + 'static) -> AnyView {
    stateful_button("chip", State::Pressed(is_chosen), words, choose)
}

/// `name` is its classes, then any id after a `#`.
pub fn stateful_button(
    name: &'static str,
    state: State,
    words: impl Into<String>,
    press: impl Fn() + 'static,
) -> AnyView {
    fn draw(name: &'static str, state: State, words: String, press: Handler) -> AnyView {
        let (class, id) = name.split_once('#').unwrap_or((name, ""));
        let aria = |of: fn(bool) -> State| {
            [true, false].into_iter().find(|&it| state == of(it)).map(|it| it.to_string())
        };
        let click = move |_| {
            if state != State::Unavailable(true) {
                press(());
            }
        };
        view! {
            <button type="button" id=named(id) class=class on:click=click aria-disabled=aria(State::Unavailable)
                aria-pressed=aria(State::Pressed) aria-expanded=aria(State::Expanded)>{words}</button>
        }
        .into_any()
    }
    draw(name, state, words.into(), Box::new(move |()| press()))
}

fn labelled(class: &'static str, words: &str, control: AnyView) -> AnyView {
    view! { <label class=class>{label(words)}{control}</label> }.into_any()
}

/// Each option is a value and its words.
pub fn choice(
    id: &'static str,
    words: &str,
    options: Vec<(String, String)>,
    chosen: &str,
    choose: Handler<String>,
) -> AnyView {
    let option = |(value, words): (String, String)| {
        let selected = value == chosen;
        view! { <option value=value prop:selected=selected>{words}</option> }.into_any()
    };
    let options = all(options.into_iter().map(option));
    let select = view! { <select id=id on:change=move |event| choose(event_target_value(&event))>{options}</select> };
    labelled("field", words, select.into_any())
}

/// From 0 to `most`. `reading` is its value in words.
pub fn slider(
    id: &'static str,
    words: &str,
    [value, most]: [usize; 2],
    reading: String,
    slide: Handler<usize>,
) -> AnyView {
    let slide = move |event| slide(event_target_value(&event).parse().unwrap_or_default());
    let input = view! {
        <input id=id type="range" min="0" max=most.to_string() prop:value=value.to_string() aria-valuetext=reading on:input=slide />
    };
    labelled("slider", words, input.into_any())
}

/// One line of text with its button. It shows `value` until the visitor types.
pub fn entry(
    class: &'static str,
    [words, verb]: [&str; 2],
    value: String,
    submit: Handler<String>,
) -> AnyView {
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let input = event_target::<web_sys::Element>(&event).query_selector("input").ok().flatten();
        let typed = input.and_then(|input| crate::files::field(&input, "value")?.as_string());
        submit(typed.unwrap_or_default());
    };
    let input = view! { <input type="text" spellcheck="false" value=value /> };
    let field = labelled("field", words, input.into_any());
    view! { <form class=format!("entry {class}") on:submit=submit>{field}<button>{verb.to_owned()}</button></form> }.into_any()
}

/// What a [`picker`] of folders accepts.
pub const FOLDERS: &str = "";

/// A button that chooses files, and on which they can be dropped.
pub fn picker(
    id: &'static str,
    words: &'static str,
    accept: &str,
    take: Handler<Vec<File>>,
) -> AnyView {
    let take: Rc<dyn Fn(_)> = take.into();
    let take_dropped = take.clone();
    let input = view! { <input id=id type="file" multiple accept=accept.to_owned() on:change=move |event| receive(&event, take.clone()) /> };
    let input = input.attr("webkitdirectory", (accept == FOLDERS).then_some(""));
    view! {
        <label class="picker" on:drop=move |event| receive(&event, take_dropped.clone())>{words}{input}</label>
    }
    .into_any()
}

pub fn table(class: &'static str, headings: &[&str], rows: Vec<Vec<AnyView>>) -> AnyView {
    let row = |cells: AnyView| view! { <tr>{cells}</tr> }.into_any();
    let th = |words: &&str| view! { <th scope="col">{text(*words)}</th> }.into_any();
    let cells = |cells: Vec<AnyView>| {
        row(all(cells.into_iter().map(|it| view! { <td>{it}</td> }.into_any())))
    };
    let (head, body) = (row(all(headings.iter().map(th))), all(rows.into_iter().map(cells)));
    view! { <table class=class><thead>{head}</thead><tbody>{body}</tbody></table> }.into_any()
}

pub fn disclosure(id: &'static str, summary: AnyView, body: AnyView) -> AnyView {
    view! { <details id=id><summary>{summary}</summary>{body}</details> }.into_any()
}

/// A span whose style sheet rule reads numbers from `--a` and `--b`.
pub fn measured(class: &'static str, [a, b]: [f32; 2], words: String) -> AnyView {
    let style = format!("--a:{};--b:{}", decimal(a, 3), decimal(b, 3));
    view! { <span class=class style=style>{words}</span> }.into_any()
}

/// Lines and dots in a square from 0 to 100, each a class and a path, under some `pins`.
pub fn plot(
    class: &'static str,
    description: Option<String>,
    paths: Vec<(&'static str, String)>,
    pins: Vec<AnyView>,
) -> AnyView {
    let paths =
        all(paths.into_iter().map(|(class, d)| view! { <path class=class d=d /> }.into_any()));
    view! {
        <div class=class role=description.as_ref().map(|_| "img") aria-label=description>
            <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">{paths}</svg>
            {all(pins)}
        </div>
    }
    .into_any()
}

/// A path through points whose coordinates are from 0 to 1.
pub fn line(points: impl IntoIterator<Item = [f32; 2]>) -> String {
    let points: Vec<_> =
        points.into_iter().map(|at| at.map(|it| decimal(100.0 * it, 1)).join(" ")).collect();
    if points.is_empty() { String::new() } else { format!("M{}", points.join("L")) }
}

pub fn dots(points: impl IntoIterator<Item = [f32; 2]>) -> String {
    points.into_iter().map(|at| line([at]) + "h0").collect()
}

pub fn decimal(value: f32, places: usize) -> String {
    let written = format!("{:.places$}", f64::from(value));
    let is_zero = written.chars().all(|it| "-0.".contains(it));
    if is_zero { written.replace('-', "") } else { written }
}

pub fn or_nothing(answer: &str) -> &str {
    if answer.is_empty() { "No answer" } else { answer }
}
