//! The first call, which splits the question.

use super::Section;
use crate::episode::Episode;
use crate::metrics::normalize;
use crate::{CallKind, Event, Fault, Finish, Result, plan};

/// At least one step.
pub(super) async fn make_plan(episode: &mut Episode<'_>, pack: &Section) -> Result<Vec<String>> {
    let question = episode.question;
    let (template, _) = pack.ends(question);
    episode.show(CallKind::Plan, &template.reply_start);
    let generation = episode.call(CallKind::Plan, template.asking(question)).await?;

    let mut reply = format!("{}{}", template.reply_start, generation.text);
    let is_cut_short = generation.finish == Finish::Length && !reply.ends_with(['?', '\n']);
    if pack.repair.drop_unfinished && is_cut_short {
        reply.truncate(reply.rfind('\n').unwrap_or(0));
        let problem = "The plan hit its token limit; its unfinished line was dropped.";
        episode.malformed(CallKind::Plan, Fault::Mended, problem);
    }
    let mut steps = plan::parse(&reply);
    for change in pack.repair.apply(&mut steps) {
        episode.malformed(CallKind::Plan, Fault::Mended, change);
    }
    let unsplit = pack.unsplit.as_deref();
    if steps.is_empty() && !unsplit.is_some_and(|word| reply.trim_start().starts_with(word)) {
        let problem = "The plan has no steps; the question itself is the only hop.";
        episode.malformed(CallKind::Plan, Fault::Missing, problem);
    }
    // A lone step could only drift from what was asked, as could any that follows the question itself.
    let is_whole = || steps.len() == 1 || normalize(&steps[0]) == normalize(question);
    if steps.is_empty() || (unsplit.is_some() && is_whole()) {
        steps = vec![question.to_owned()];
    }
    episode.record(Event::Plan { steps: steps.clone(), generation });
    Ok(steps)
}
