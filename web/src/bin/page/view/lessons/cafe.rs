//! CAFE: each token's advantage, before and after a request for feedback.

use hopscotch_agent::{Action, Event};
use hopscotch_selfplay::{
    cafe::{Settings, requests, worth},
    grpo::{Group, Rollout},
};
use hopscotch_web::annotated::Glossary;

use super::{asked, reward, signed, strength};
use crate::view::widgets::*;

pub fn draw(group: &Group, glossary: &Glossary) -> AnyView {
    let tally = |asked: bool| {
        let side = || group.rollouts.iter().filter(|it| (requests(&it.trace) > 0) == asked);
        format!("{} of {}", side().filter(|it| it.right).count(), side().count())
    };
    let Settings { beta, gamma, .. } = Settings::default();
    let [beta, gamma] = [beta, gamma].map(|it| decimal(it as f32, 2));
    let all_asked = group.rollouts.iter().all(|it| requests(&it.trace) > 0);
    let worth = match worth(&group.rollouts) {
        Some(worth) => format!(
            "Right answers: {} with the critic, and {} without. So asking counts as worth {} here, though in so few tries that may be luck. A right answer earns 1; asking adds {beta} times its worth, and each further request costs {gamma}.",
            tally(true),
            tally(false),
            signed(worth)
        ),
        None => format!(
            "{} of these asked the critic, so this group cannot tell what asking is worth, and no advantage is moved.",
            if all_asked { "All" } else { "None" }
        ),
    };
    let mut rollouts: Vec<_> = group.rollouts.iter().collect();
    rollouts.sort_by(|a, b| b.reward.total_cmp(&a.reward));
    all([
        heading("When is it worth asking for help?"),
        prose(
            "Some rollouts ask a critic, and some do not. A token's advantage says how hard training pushes it: up in rose, down in grey. If asking helped, a good rollout's credit moves from the tokens before its request to those after.",
        ),
        asked(&group.question, group.answer_groups.concat().first().cloned().unwrap_or_default()),
        p("#worth", [text(worth)]),
        div("rollouts", rollouts.into_iter().map(|it| rollout(it, glossary))),
    ])
}

fn rollout(rollout: &Rollout, glossary: &Glossary) -> AnyView {
    let (mut advantages, mut has_asked) = (rollout.advantages.iter(), false);
    let asks = requests(&rollout.trace) > 0;
    let line = |amount: String, said| li("", [span("amount", [text(amount)]), said]);
    let mut lines = Vec::new();
    for event in &rollout.trace.events {
        match (event, event.generation()) {
            (Event::Turn { action, .. }, Some(reply)) => {
                let advantage = advantages.next().copied().unwrap_or_default();
                let is_request = *action == Some(Action::RequestFeedback) && !has_asked;
                let when = match (is_request, has_asked, asks) {
                    (true, ..) => "request",
                    (_, true, _) => "after",
                    (.., true) => "before",
                    _ => "",
                };
                has_asked |= is_request;
                let class = if advantage > 0.0 { "tint up" } else { "tint down" };
                let tokens = glossary.spell(&reply.ids).unwrap_or_default();
                // The prompt opens the thought, so that tag has no advantage.
                let opener =
                    tokens.concat().contains("</think>").then(|| span("given", [text("<think>")]));
                let tint = |token| measured(class, strength(advantage), token);
                let tokens = opener.into_iter().chain(tokens.into_iter().map(tint));
                lines.push(line(format!("{} {when}", signed(advantage)), span("", tokens)));
            }
            (Event::Feedback { text: advice, .. }, _) => {
                lines.push(line("critic".into(), span("thought", [text(advice)])));
            }
            _ => {}
        }
    }
    let asking = if asks { "Asked" } else { "Did not ask" };
    let name = label(format!("{asking}, {}", if rollout.right { "right" } else { "wrong" }));
    div("card rewarded", [div("card-head", [name, reward(rollout.reward)]), ul("turns", lines)])
}
