//! The first call, which splits the question.

use super::Section;
use crate::episode::Episode;
use crate::metrics::normalize;
use crate::pack::CallTemplate;
use crate::template::literal;
use crate::{CallKind, Event, Fault, Finish, Generation, Result, plan};

/// At least one step.
pub(super) async fn make_plan(episode: &mut Episode<'_>, pack: &Section) -> Result<Vec<String>> {
    let question = episode.question;
    let (template, _) = pack.ends(question);
    let (mut reply, mut generation) = write(episode, template, "").await?;
    let is_unsplit =
        |reply: &str| pack.unsplit.as_ref().is_some_and(|it| reply.trim_start().starts_with(it));
    let is_in_doubt = generation.logprobs.first().is_some_and(|it| it.exp() < pack.split_below);
    let doubted = (is_unsplit(&reply) && is_in_doubt && episode.agent.retries)
        .then(|| generation.clone().into());
    if doubted.is_some() {
        episode.show(CallKind::Plan, "\n");
        (reply, generation) = write(episode, template, plan::MARK).await?;
    }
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
    if steps.is_empty() && !is_unsplit(&reply) {
        let problem = "The plan has no steps; the question itself is the only hop.";
        episode.malformed(CallKind::Plan, Fault::Missing, problem);
    }
    // A lone step could only drift from what was asked, as could any that follows the question itself.
    let is_whole = || steps.len() == 1 || normalize(&steps[0]) == normalize(question);
    if steps.is_empty() || (pack.unsplit.is_some() && is_whole()) {
        steps = vec![question.to_owned()];
    }
    episode.record(Event::Plan { steps: steps.clone(), generation, doubted });
    Ok(steps)
}

/// The whole of a reply that is made to begin with `opening`.
async fn write(
    episode: &mut Episode<'_>,
    template: &CallTemplate,
    opening: &str,
) -> Result<(String, Generation)> {
    let start = format!("{}{opening}", template.reply_start);
    let mut call = template.asking(episode.question);
    call.prompt.reply_start = literal(&start).collect();
    episode.show(CallKind::Plan, &start);
    let generation = episode.call(CallKind::Plan, call).await?;
    Ok((start + &generation.text, generation))
}
