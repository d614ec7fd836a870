//! Holding a dialogue's answers against what its searches found.

use itertools::Itertools;

use super::Dialogue;
use crate::citation::best;
use crate::episode::Episode;
use crate::reading::Reading;
use crate::words::words;

/// Ends the episode with those of `answers` that stand, or else declines with them all as its guess.
pub(crate) fn conclude(episode: &mut Episode, pack: &Dialogue, answers: Vec<String>) {
    let (asked, hits) = (episode.asked(pack.decline.as_ref()), &episode.hits);
    let readings = answers.into_iter().map(|answer| asked.judge(answer.into(), None, hits));
    let (guesses, standing): (Vec<_>, Vec<_>) = readings.partition(|it| it.declined);
    let mut readings = if standing.is_empty() { guesses } else { standing };
    if pack.decline.is_some() {
        readings = readings.into_iter().unique_by(|it| gist(&it.text)).collect();
    }

    let mut citations = readings.iter().flat_map(|it| it.citations.clone()).collect_vec();
    // A hop has no answer of its own here, so its quote is what suited its query best.
    let last = citations.iter().map(|it| it.hop).min().unwrap_or(0);
    let on_the_way = (1..last).filter_map(|hop| Some(best(hits, |hit, _| hit.hop == hop)?.0));
    citations.splice(0..0, on_the_way);
    let citations = citations.into_iter().dedup().collect();

    let answers = readings.iter().map(|it| it.text.clone()).collect_vec();
    readings.truncate(1);
    let reading = Reading { citations, ..readings.pop().unwrap_or_default() };
    match answers.len() {
        1 => episode.conclude(reading),
        _ => episode.conclude_with(answers, reading),
    }
}

/// The same for "Fridays" and "on Fridays".
fn gist(answer: &str) -> Vec<String> {
    let said = words(answer).into_iter().skip_while(|it| it.is(&["in", "on", "at", "by"]));
    said.map(|it| it.lower).collect()
}
