//! From every sampler's episodes to the few answers that are worth a vote.

use std::cmp::Reverse;

use futures::future::try_join_all;
use hopscotch_agent::metrics::is_correct;
use hopscotch_agent::{Policy, Result, Trace};
use hopscotch_data::{Question, has_words};

use super::{Candidate, evidence, same};

/// The answers that are not the reference, of the samplers that also reached it. Each comes once,
/// and the one sampled most often comes first.
pub(super) async fn candidates(
    question: &Question,
    traces: &[Vec<Trace>],
    judge: &dyn Policy,
) -> Result<Vec<Candidate>> {
    let (asked, reference) = (question.question.as_str(), &question.golden_answers);
    // A small model that is lost repeats a name from the question.
    let is_hopeful =
        |given: &Candidate| !given.evidence.is_empty() && !has_words(asked, &given.answer);
    let mut samplers = Vec::new();
    for traces in traces {
        let mut answers = merged(traces.iter().flat_map(answers));
        let given = answers.len();
        answers.retain(|given| !same::by_rule(&given.answer, reference));
        let reached = answers.len() < given;
        if answers.iter().any(is_hopeful) {
            // The rest matter only if one of them may be the reference in other words.
            answers.retain(|given| !reached || is_hopeful(given));
            samplers.push((reached, answers));
        }
    }

    let unsettled = merged(samplers.iter().flat_map(|(_, answers)| answers.clone()));
    let verdicts =
        unsettled.iter().map(|given| same::by_judge(judge, asked, &given.answer, reference));
    let verdicts = try_join_all(verdicts).await?;
    let rewordings = unsettled.iter().zip(verdicts).filter(|(_, same)| *same);
    let rewordings: Vec<&str> = rewordings.map(|(given, _)| given.answer.as_str()).collect();
    let is_reference = |given: &Candidate| is_correct(&given.answer, &rewordings);

    samplers.retain(|(reached, answers)| *reached || answers.iter().any(is_reference));
    let answers = samplers.into_iter().flat_map(|(_, answers)| answers);
    let mut candidates = merged(answers.filter(|given| is_hopeful(given) && !is_reference(given)));
    candidates.sort_by_key(|candidate| Reverse(candidate.episodes));
    Ok(candidates)
}

fn answers(trace: &Trace) -> impl Iterator<Item = Candidate> {
    trace.answers().into_iter().map(|answer| {
        let evidence = evidence::of(&answer, trace);
        Candidate { answer, episodes: 1, evidence, votes: Vec::new() }
    })
}

/// Identical answers become one, with the evidence of the first that has any.
fn merged(answers: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
    let mut distinct: Vec<Candidate> = Vec::new();
    for given in answers {
        match distinct.iter_mut().find(|kept| is_correct(&given.answer, &[&kept.answer])) {
            Some(kept) if kept.evidence.is_empty() => {
                *kept = Candidate { episodes: kept.episodes + given.episodes, ..given };
            }
            Some(kept) => kept.episodes += given.episodes,
            None => distinct.push(given),
        }
    }
    distinct
}
