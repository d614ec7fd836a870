//! Running heads and page numbers. To lose a line of the body is worse than to keep a head, so a
//! row goes only if it stands apart in a margin, at a height where the pages have such rows.

use std::collections::{HashMap, HashSet};

use super::folio::page_numbers;
use super::geometry::median;
use super::row::Row;
use super::sheet::Sheet;

/// The share of the paper's height in which a repeated row may lie, and a numbered one.
const MARGIN: f32 = 0.14;
const NUMBER_MARGIN: f32 = 0.22;
/// A head or a foot has at most so many rows, and is so many ems from the body.
const MAX_ROWS: usize = 3;
const APART: f32 = 1.55;
/// How many pages away a head may come again.
const NEARBY: u32 = 4;

/// A direction, and a height in steps of three points from the nearer edge.
type Slot = (u16, i32);

/// What a head has in common with those of other pages.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Sign {
    Text(String),
    /// Its number less the page's, and any words that must come again with it.
    Offset(i64, String),
}

struct Candidate {
    sheet: usize,
    row: usize,
    page: u32,
    slot: Slot,
    signs: Vec<Sign>,
    /// Whether it is nothing but this page's number, which needs no other page to bear it out.
    is_own_number: bool,
}

pub(super) fn remove_running_heads(sheets: &mut [Sheet], body_size: f32) {
    let candidates: Vec<Candidate> = sheets
        .iter()
        .enumerate()
        .flat_map(|(at, sheet)| candidates(at, sheet, body_size))
        .collect();
    let signs =
        candidates.iter().flat_map(|it| it.signs.iter().map(move |sign| (it.slot, it.page, sign)));
    let signs: HashSet<_> = signs.collect();
    let recurs = |it: &&Candidate| {
        let pages =
            (it.page.saturating_sub(NEARBY)..=it.page + NEARBY).filter(|&page| page != it.page);
        let mut places = pages.flat_map(|page| around(it.slot).map(move |slot| (slot, page)));
        places.any(|(slot, page)| it.signs.iter().any(|sign| signs.contains(&(slot, page, sign))))
    };
    let recurring: Vec<&Candidate> = candidates.iter().filter(recurs).collect();
    let heads = tally(recurring.iter().map(|it| it.slot));
    let all = tally(sheets.iter().flat_map(|sheet| sheet.rows.iter().map(|row| slot(sheet, row))));
    let is_margin = |it: &&Candidate| 2 * count(&heads, it.slot) > count(&all, it.slot);
    let numbers = candidates.iter().filter(|it| it.is_own_number);
    let heads: Vec<&Candidate> = recurring.into_iter().filter(is_margin).chain(numbers).collect();
    let places: HashSet<_> = heads.iter().map(|it| (it.sheet, it.row)).collect();
    // Words that come again within a line that does not, as on invoices, are the body's.
    let is_outermost = |it: &&Candidate| {
        let outside =
            if it.slot.1 > 0 { 0..it.row } else { it.row + 1..sheets[it.sheet].rows.len() };
        outside.into_iter().all(|row| places.contains(&(it.sheet, row)))
            || it.signs.iter().any(|sign| matches!(sign, Sign::Offset(..)))
    };
    let gone: HashSet<_> =
        heads.into_iter().filter(is_outermost).map(|it| (it.sheet, it.row)).collect();
    // Pages with nothing else have no margins to speak of.
    if gone.len() < sheets.iter().map(|sheet| sheet.rows.len()).sum() {
        for (at, sheet) in sheets.iter_mut().enumerate() {
            let mut rows = 0..;
            sheet.rows.retain(|_| !gone.contains(&(at, rows.next().unwrap_or(0))));
        }
    }
    remove_stamps(sheets);
}

/// Removes text that runs across or along most pages, such as a watermark.
fn remove_stamps(sheets: &mut [Sheet]) {
    let pages = sheets.iter().filter(|sheet| !sheet.is_aside).count();
    let asides = sheets.iter().filter(|sheet| sheet.is_aside);
    let stamp = |sheet: &Sheet, row: &Row| (slot(sheet, row), row.text());
    let seen = tally(asides.flat_map(|sheet| sheet.rows.iter().map(|row| stamp(sheet, row))));
    for sheet in sheets.iter_mut().filter(|sheet| sheet.is_aside) {
        let is_kept = |row: &Row| {
            row.main().table.is_some() || seen[&stamp(sheet, row)] <= (pages / 2).max(2)
        };
        sheet.rows = sheet.rows.iter().filter(|row| is_kept(row)).cloned().collect();
    }
}

fn tally<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn count(counts: &HashMap<Slot, usize>, slot: Slot) -> usize {
    around(slot).filter_map(|slot| counts.get(&slot)).sum()
}

fn around((degrees, height): Slot) -> impl Iterator<Item = Slot> {
    (-1..=1).map(move |step| (degrees, height.saturating_add(step)))
}

/// How far a row is from the top, or as a negative number from the bottom.
fn depth(sheet: &Sheet, row: &Row) -> f32 {
    let (from_top, from_bottom) =
        (row.main().y - sheet.paper.top, row.main().y - sheet.paper.bottom);
    if from_top < -from_bottom { from_top } else { from_bottom }
}

fn slot(sheet: &Sheet, row: &Row) -> Slot {
    (sheet.degrees, (depth(sheet, row) / 3.0) as i32)
}

fn candidates(at: usize, sheet: &Sheet, body_size: f32) -> Vec<Candidate> {
    let down: Vec<usize> = (0..sheet.rows.len()).collect();
    let up: Vec<usize> = down.iter().rev().copied().collect();
    let mut outer = [apart(sheet, &down), apart(sheet, &up)].concat();
    outer.sort_unstable();
    outer.dedup();
    let candidate = |index: usize| {
        let (row, page) = (&sheet.rows[index], sheet.page);
        let (text, depth) = (row.text(), depth(sheet, row));
        let is_small = row.main().size < 0.95 * body_size;
        let numbers = page_numbers(row, depth < 0.0 || is_small).into_iter();
        let mut signs: Vec<Sign> =
            numbers.map(|(number, words)| Sign::Offset(number - i64::from(page), words)).collect();
        let is_alone = row.0.len() == 1
            && text.split(' ').filter(|word| word.contains(char::is_alphabetic)).count() <= 2;
        let is_own_number = is_alone && signs.contains(&Sign::Offset(0, String::new()));
        if depth.abs() < MARGIN * sheet.paper.height() {
            signs.push(Sign::Text(text));
        }
        Candidate { sheet: at, row: index, page, slot: slot(sheet, row), signs, is_own_number }
    };
    // A large one is a title, as of slides.
    outer.retain(|&index| sheet.rows[index].main().size < 1.3 * body_size);
    outer.into_iter().map(candidate).collect()
}

/// The first few of the rows `inwards`, up to the last gap in the margin that sets them apart.
fn apart<'a>(sheet: &Sheet, inwards: &'a [usize]) -> &'a [usize] {
    let row = |at: usize| inwards.get(at).map(|&index| &sheet.rows[index]);
    let step = |at: usize| Some((row(at)?.main().y - row(at + 1)?.main().y).abs());
    let usual = median((1..inwards.len()).filter_map(step));
    let mut end = 0;
    for (at, outer) in (0..MAX_ROWS).map_while(|at| Some((at, row(at)?))) {
        let is_in_margin = depth(sheet, outer).abs() < NUMBER_MARGIN * sheet.paper.height();
        // A table's header also comes again on each page.
        let is_over = |inner: &Row| {
            let meet =
                outer.0.iter().zip(&inner.0).all(|(a, b)| a.left < b.right && b.left < a.right);
            let is_like = outer.main().size > 0.75 * inner.main().size;
            outer.0.len() > 1 && outer.0.len() == inner.0.len() && meet && is_like
        };
        let is_in_table = row(at + 1).is_some_and(is_over) && step(at) < Some(1.5 * usual);
        if !is_in_margin || outer.main().table.is_some() || is_in_table {
            break;
        }
        let is_gap = |step: f32| {
            step > APART * outer.main().size
                && (step > 1.15 * usual || step > 2.5 * outer.main().size || outer.0.len() > 1)
        };
        if step(at).is_none_or(is_gap) {
            end = at + 1;
        }
    }
    &inwards[..end]
}
