//! Playing a question's gold as a dialogue, again and again until its searches find the evidence.

use hopscotch_agent::metrics::normalize;
use hopscotch_agent::{Error, Method, Passage, Result, Step};
use hopscotch_data::Question;
use hopscotch_selfplay::{is_right, method_for};

use super::forcing::{Observation, Prefix, Start, force};
use super::gold_teacher::GoldTeacher;
use super::{Demonstration, Student};
use crate::teach::evidence::{self, Evidence, WithGold};
use crate::teach::hops;
use crate::teach::script::{Script, Source};

/// `prefix` is given each hop's evidence, and says what is played before the teacher's first turn.
pub(super) async fn teach(
    question: &Question,
    method: Method,
    student: Student<'_>,
    prefix: impl FnOnce(&[Evidence]) -> Prefix,
) -> Result<Vec<Demonstration>> {
    let script = hops::question(question, &question.gold());
    if !can_be_played(&script, question) {
        return Ok(Vec::new());
    }
    let supporting = evidence::supporting(question, student.lookup);
    let evidence: Vec<_> =
        script.hops.iter().map(|hop| Evidence::new(hop, &supporting, student.lookup)).collect();
    let prefix = prefix(&evidence);
    let start = match (method, evidence.first().and_then(|first| first.gold.first())) {
        (Method::Propose, Some(source)) if is_chain(&script) => {
            Start::Propose(source, evidence.len() as u32)
        }
        (Method::Propose, _) => return Ok(Vec::new()),
        _ => Start::Solve(method, &question.question),
    };

    // The proposer is handed its first hop, and a rollout may have made some already.
    let read = prefix.read.concat();
    let is_left = |&hop: &usize| match start {
        Start::Propose(..) => hop > 0,
        Start::Solve(..) => evidence[hop].answer(&read).is_none(),
    };
    let searches: Vec<usize> = (0..evidence.len()).filter(is_left).collect();
    let sought: Vec<_> = searches.iter().map(|&hop| evidence[hop].clone()).collect();
    let is_repair = !prefix.replies.is_empty();
    let teacher =
        GoldTeacher { question, method, script: &script, evidence: &evidence, searches, is_repair };

    let turn = async |seen: &Observation| Ok(teacher.turn(seen));
    let mut with_gold = WithGold::new(student.retriever, &sought);
    loop {
        let (trace, shown) = match force(start, turn, &prefix, Some(&with_gold), student).await {
            Err(Error::Hops { .. }) => return Ok(Vec::new()),
            played => played?,
        };
        let steps = trace.steps();
        let own = steps.get(prefix.read.len()..).unwrap_or_default();
        if !with_gold.retry(own, |hop, step| misses(&step.passages, hop, question, method)) {
            let is_aided = student.retriever.is_some() && with_gold.has_aided();
            let is_sound = is_right(method, trace.answer(), &question.golden_answers)
                && !(script.is_plan_on_trial && is_aided)
                && !repeats(&steps, prefix.read.len());
            return Ok(if is_sound { shown } else { Vec::new() });
        }
    }
}

fn can_be_played(script: &Script, question: &Question) -> bool {
    method_for(question) == Method::Decompose
        && script.teaches_plan
        && script.hops.iter().all(|hop| !hop.answers.is_empty())
}

/// Whether each hop rests on the one before, and on one passage.
fn is_chain(script: &Script) -> bool {
    script.hops.iter().enumerate().all(|(before, hop)| {
        !matches!(hop.source, Source::All)
            && (before == 0 || hop.question.contains(&format!("#{before}")))
    })
}

/// Whether `read` lacks the hop's answer, or one of several that its gold passages hold.
fn misses(read: &[Passage], evidence: &Evidence, question: &Question, method: Method) -> bool {
    let is_missed = |group: &Vec<String>| {
        evidence.answer_among(group, &evidence.gold).is_some()
            && evidence.answer_among(group, read).is_none()
    };
    let groups = &question.answer_groups;
    evidence.answer(read).is_none()
        || (method == Method::Ambiguous && groups.len() > 1 && groups.iter().any(is_missed))
}

/// Whether a search from the `own`-th on was made before. Only a teacher's would fare better twice.
fn repeats(steps: &[Step], own: usize) -> bool {
    let queries: Vec<_> = steps.iter().map(|step| normalize(&step.question)).collect();
    (own..queries.len()).any(|at| queries[..at].contains(&queries[at]))
}
