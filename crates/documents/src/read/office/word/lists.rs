//! Word's numbering. Lists that have the same definition share one count.

use std::collections::BTreeMap;

use hopscotch_data::office::{Budget, Element, Result};

use crate::read::office::numbering::{Counter, LEVELS, Level, Numerals};

/// Word's usual step between levels, in twentieths of a point.
const LEVEL_INDENT: i64 = 720;
/// The most that a list takes in memory.
const LIST_BYTES: usize = 2000;

#[derive(Clone, Default)]
struct List<'a> {
    definition: &'a str,
    levels: [Level; LEVELS],
    /// The paragraph style that each level is tied to.
    styles: [Option<&'a str>; LEVELS],
    /// Of its first level. "List Bullet 2" is a list of its own, set further in.
    indent: i64,
    /// The numbers that it starts again from, when it is first used.
    restarts: [Option<u32>; LEVELS],
}

#[derive(Default)]
pub(super) struct Lists<'a> {
    lists: BTreeMap<u32, List<'a>>,
    counters: BTreeMap<&'a str, Counter>,
}

impl<'a> Lists<'a> {
    pub fn new(part: &'a Element, budget: &mut Budget) -> Result<Self> {
        budget.spend(part.children().len().saturating_mul(LIST_BYTES))?;
        let (mut by_id, mut by_style) = (BTreeMap::new(), BTreeMap::new());
        for definition in part.all("abstractNum") {
            let id = definition.get("abstractNumId").unwrap_or_default();
            let mut list = List { definition: id, ..List::default() };
            definition.all("lvl").for_each(|level| list.define(level));
            by_style.extend(definition.value("styleLink").map(|style| (style, id)));
            by_id.insert(id, (list, definition.value("numStyleLink")));
        }
        let list = |instance: &'a Element| {
            let (own, style) = by_id.get(instance.value("abstractNumId")?)?;
            let linked = style.and_then(|style| by_id.get(by_style.get(style)?));
            let mut list = linked.map_or(own, |(list, _)| list).clone();
            for change in instance.all("lvlOverride") {
                change.all("lvl").for_each(|level| list.define(level));
                let start = change.at("startOverride").and_then(|it| it.number("val"));
                let depth = change.number("ilvl").unwrap_or(0).min(LEVELS - 1);
                list.restarts[depth] = start;
                list.levels[depth].start = start.unwrap_or(list.levels[depth].start);
            }
            Some((instance.number("numId")?, list))
        };
        Ok(Self { lists: part.all("num").filter_map(list).collect(), counters: BTreeMap::new() })
    }

    /// Counts a paragraph of a list, and gives its label and its indent.
    pub fn next(
        &mut self,
        id: u32,
        depth: Option<usize>,
        style: Option<&str>,
    ) -> Option<(String, i64)> {
        let list = self.lists.get_mut(&id)?;
        let tied = || list.styles.iter().position(|tied| tied.is_some() && *tied == style);
        let depth = depth.or_else(tied).unwrap_or(0).min(LEVELS - 1);
        let counter = self.counters.entry(list.definition).or_default();
        if let Some(start) = list.restarts[depth].take() {
            counter.restart(depth, start);
        }
        Some((counter.next(&list.levels, depth), list.indent + LEVEL_INDENT * depth as i64))
    }
}

impl<'a> List<'a> {
    fn define(&mut self, level: &'a Element) {
        let Some(depth @ 0..LEVELS) = level.number("ilvl") else { return };
        let numerals = match level.value("numFmt").unwrap_or_default() {
            "bullet" | "none" => Numerals::None,
            "lowerLetter" => Numerals::Letters('a'),
            "upperLetter" => Numerals::Letters('A'),
            "lowerRoman" => Numerals::Roman('i'),
            "upperRoman" => Numerals::Roman('I'),
            _ => Numerals::Digits,
        };
        let start = level.at("start").and_then(|it| it.number("val")).unwrap_or(0);
        self.levels[depth] =
            Level::new(numerals, start, level.value("lvlText").unwrap_or_default());
        self.levels[depth].is_all_digits = level.at("isLgl").is_some();
        self.styles[depth] = level.value("pStyle");
        let indent =
            level.at("pPr/ind").and_then(|it| it.number::<i32>("left").or(it.number("start")));
        if depth == 0 {
            self.indent = indent.unwrap_or(0).into();
        }
    }
}
