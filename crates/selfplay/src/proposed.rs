//! A proposer's trace as a question with gold steps.

use hopscotch_agent::{Event, Method, Passage, Step, Trace};
use hopscotch_data::Question;

use crate::chain::{Link, chain_question};

/// The proposer's question, with whatever steps and supporting passages its trace bears out.
/// `None` if it wrote no question or no answer.
pub fn proposed_question(trace: &Trace) -> Option<Question> {
    let (asked, answer) = (trace.question.trim(), trace.answer());
    if trace.method != Method::Propose || asked.is_empty() || answer.is_empty() {
        return None;
    }
    let source = trace.events.iter().find_map(|event| match event {
        Event::Source { passage, .. } => Some(passage),
        _ => None,
    })?;
    let (id, searches) = (format!("proposed-{}", source.id), trace.steps());
    let links = links(asked.to_owned(), source, &searches, answer, 1).unwrap_or_default();
    let mut question = chain_question(id, asked, answer, &links);
    let mut read = searches.iter().rev().flat_map(|search| &search.passages);
    if let Some(holder) = read.find(|passage| links.is_empty() && passage.holds(answer)) {
        // Both passages are needed, though nothing shows how one leads to the other.
        question.kind = Some("bridge".into());
        question.supporting_ids = vec![source.id.clone(), holder.id.clone()];
    }
    Some(question)
}

/// The hops from `passage`, which is hop `number` and is found by `asked`, to the answer. A search
/// is a link if `passage` names its query, or the title of one of its results.
fn links<'a>(
    asked: String,
    passage: &'a Passage,
    searches: &'a [Step],
    answer: &str,
    number: usize,
) -> Option<Vec<Link<'a>>> {
    let link = |answer: &str| Link { question: asked.clone(), answer: answer.into(), passage };
    let onward = searches.split_first().and_then(|(search, later)| {
        let query = search.question.as_str();
        search.passages.iter().filter(|next| next.id != passage.id).find_map(|next| {
            let title = next.title.split(" (").next().unwrap_or_default();
            let bridge = [title, query].into_iter().find(|name| passage.holds(name))?;
            let mark = format!("#{number}");
            let asked = if query.contains(bridge) { query.replace(bridge, &mark) } else { mark };
            let rest = links(asked, next, later, answer, number + 1)?;
            Some([link(bridge)].into_iter().chain(rest).collect())
        })
    });
    onward.or_else(|| passage.holds(answer).then(|| vec![link(answer)]))
}
