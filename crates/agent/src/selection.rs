//! Choosing which of a search's results to read. Small models answer from whatever they are shown.

use hopscotch_data::has_words;

use crate::Passage;
use crate::words::words;

/// A query with more content words than this, besides the titles that it names, describes something else too.
const MOST_PLAIN_WORDS: usize = 3;
/// The places by which a passage rises if it is linked to one that is read.
const LINK_PLACES: usize = 8;

/// Its title, without the brackets that tell namesakes apart.
fn name(passage: &Passage) -> &str {
    passage.title.split_once(" (").map_or(&passage.title, |(name, _)| name)
}

pub(crate) fn without_copies(ranked: Vec<Passage>) -> Vec<Passage> {
    let mut kept: Vec<Passage> = Vec::new();
    for passage in ranked {
        if !kept.iter().any(|it| are_copies(it, &passage)) {
            kept.push(passage);
        }
    }
    kept
}

/// Only spacing may differ. Rows, and items under one lead-in, may differ only at the end.
fn are_copies(a: &Passage, b: &Passage) -> bool {
    let letters = |it: &Passage| it.text.replace(|c: char| c.is_whitespace(), "");
    a.title == b.title && letters(a) == letters(b)
}

/// The passages whose title `query` names, and then the best. Empty if it names none.
pub(crate) fn focus(query: &str, ranked: &[Passage]) -> Vec<Passage> {
    let mut named = named(query, ranked);
    named.extend(ranked.first().filter(|best| !named.is_empty() && !named.contains(best)));
    named.into_iter().cloned().collect()
}

/// "Alien 3" does not name Alien, nor "Alien (film)" the novel.
fn named<'a>(query: &str, ranked: &'a [Passage]) -> Vec<&'a Passage> {
    let named: Vec<_> = ranked.iter().filter(|it| has_words(query, name(it))).collect();
    let is_outdone = |own: &Passage| {
        named.iter().any(|other| match name(other) == name(own) {
            true => {
                let is_spelt = |it: &Passage| it.title != name(it) && has_words(query, &it.title);
                is_spelt(other) && !is_spelt(own)
            }
            false => has_words(name(other), name(own)) && !has_words(name(own), name(other)),
        })
    };
    named.iter().copied().filter(|own| !is_outdone(own)).collect()
}

/// Whether `query` asks one short thing about a title that it names.
pub(crate) fn is_plain(query: &str, ranked: &[Passage]) -> bool {
    let titles: Vec<_> = named(query, ranked).iter().flat_map(|it| words(&it.title)).collect();
    let asked = words(query);
    let further = asked.iter().filter(|word| word.is_content() && !word.is_in(&titles));
    !titles.is_empty() && further.count() <= MOST_PLAIN_WORDS
}

/// The best passage, and then the best of the rest, favouring those that name a chosen one or that one names.
pub(crate) fn follow_links(mut ranked: Vec<Passage>, count: usize) -> Vec<Passage> {
    let mut chosen: Vec<Passage> = Vec::new();
    while chosen.len() < count {
        let is_linked = |next: &Passage| {
            let mut others = chosen.iter().filter(|it| name(it) != name(next));
            others.any(|it| has_words(&it.text, name(next)) || has_words(&next.text, name(it)))
        };
        let linked = ranked.iter().take(LINK_PLACES).position(is_linked);
        match linked.or((!ranked.is_empty()).then_some(0)) {
            Some(place) => chosen.push(ranked.remove(place)),
            None => break,
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passages(titles: &[&str]) -> Vec<Passage> {
        titles.iter().map(|&title| Passage::new("", title, "")).collect()
    }

    fn titles(passages: Vec<Passage>) -> Vec<String> {
        passages.into_iter().map(|passage| passage.title).collect()
    }

    #[test]
    fn focus_keeps_the_passages_that_the_query_names_and_then_the_best() {
        let ranked = passages(&["Alien 3", "Ridley Scott", "Alien (novel)", "Alien (film)"]);
        let kept = |query| titles(focus(query, &ranked));
        assert_eq!(kept("Who made Alien?"), ["Alien (novel)", "Alien (film)", "Alien 3"]);
        assert_eq!(kept("Who made Alien (Film)?"), ["Alien (film)", "Alien 3"]);
        assert_eq!(kept("who made alien 3"), ["Alien 3"]);
        assert!(kept("Who made Aliens?").is_empty());
    }

    #[test]
    fn a_query_that_describes_a_second_thing_is_not_plain() {
        let ranked = passages(&["Salt Harbour"]);
        assert!(is_plain("In which city is Salt Harbour set?", &ranked));
        assert!(!is_plain("Which prize did the Danish director of Salt Harbour win?", &ranked));
        assert!(!is_plain("Who made it?", &ranked));
    }

    #[test]
    fn the_passage_that_the_best_one_names_is_read_before_better_ranked_ones() {
        let mut ranked = passages(&["Salt Harbour", "Salt", "Harbours", "Tomas Renn"]);
        ranked[0].text = "A drama by Tomas Renn.".into();
        assert_eq!(titles(follow_links(ranked.clone(), 3)), ["Salt Harbour", "Tomas Renn", "Salt"]);
        assert_eq!(follow_links(ranked, 9).len(), 4);
    }

    #[test]
    fn items_under_one_long_lead_in_are_all_read() {
        let lead_in = "Members who have passed the swimming test may borrow any of these:";
        let ranked =
            ["a skiff", "a punt"].map(|it| Passage::new("", "Club", format!("{lead_in} {it}")));
        assert_eq!(without_copies(ranked.into()).len(), 2);
    }

    #[test]
    fn a_copy_with_other_spacing_is_read_once() {
        let texts = ["Renn( born 1902) made films.", "Renn (born 1902) made films.", "He died."];
        let ranked = texts.map(|text| Passage::new("", "Renn", text));
        assert_eq!(without_copies(ranked.into()).len(), 2);
    }
}
