//! Groups played by a model whose replies are written out.

use hopscotch_agent::*;
use hopscotch_selfplay::acesearcher::{Group, Settings, play};

use crate::model::Model;
use crate::world::*;

/// It compares, and so every plan of several steps ends in a final call.
pub const CHOICE: &str = "Which is older, Ostrel or Kessling?";
pub const RIGHT: &str = "<answer>Ostrel</answer>";
pub const WRONG: &str = "<answer>Kessling</answer>";
pub const CHAIN: &str = "### Who?\n### When #1?";
pub const ONE_STEP: &str = "### Q1: A?";
/// A reply with four "~" is below it.
pub const FLOOR: Option<f64> = Some(-3.0);

/// Its replies are parted by "|"; one that ends in "…" was cut off. A token is a byte, and each
/// "~" before a reply takes one from its log-probability.
fn model(replies: String, delay: u32) -> impl Policy {
    Model(async move |call: Call| {
        let marked = replies.split('|').nth(call.number as usize).unwrap_or("");
        let reply = marked.trim_start_matches('~');
        let cut = reply.strip_suffix('…');
        let mut generation =
            Generation::new(cut.unwrap_or(reply), cut.map_or(Finish::End, |_| Finish::Length));
        generation.prompt_ids = render(&call.prompt).bytes().map(u32::from).collect();
        generation.ids = format!("{reply}¶").bytes().map(u32::from).collect();
        generation.logprobs = vec![reply.len() as f32 - marked.len() as f32];
        pause(delay).await;
        generation
    })
}

/// The draws give `plans`, and then each of `solutions`, whose replies are parted by "|".
pub fn sample(
    task: Task,
    gold: &str,
    plans: &[&str],
    solutions: &[&str],
    each: usize,
    delay: fn(u64) -> u32,
) -> Group {
    let settings =
        Settings { draws: plans.len(), solutions: each, floor: FLOOR, ..Settings::default() };
    let model = |draw: u64| {
        let script = match (draw as usize).checked_sub(plans.len()) {
            None => plans[draw as usize].to_owned(),
            Some(solution) => format!("|{}", solutions[solution]),
        };
        model(script, delay(draw))
    };
    let (world, golds, pack) = (World::whole(), [gold.to_owned()], pack("brief"));
    let group = pollster::block_on(play(task, &golds, &pack, Some(&world), model, &settings));
    let searches = world.searches.take();
    assert!((0..searches.len()).all(|at| !searches[..at].contains(&searches[at])), "{searches:?}");
    group.unwrap()
}

pub fn group(plans: &[&str], solutions: &[&str], each: usize) -> Group {
    sample(Task::new(Method::Decompose, CHOICE), "Ostrel", plans, solutions, each, |_| 0)
}

/// For a question whose last hop is its answer, 1902.
pub fn chain(plans: &[&str], solutions: &[&str]) -> Group {
    let task = Task::new(Method::Decompose, "When was he born?");
    sample(task, "1902", plans, solutions, solutions.len() / plans.len(), |_| 0)
}

pub fn text(ids: &[u32]) -> String {
    String::from_utf8(ids.iter().map(|&id| id as u8).collect()).unwrap().replace('¶', "")
}
