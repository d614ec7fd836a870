use std::cell::Cell;

use futures::future::{join, join_all, select};
use futures::{FutureExt, StreamExt};
use hopscotch_agent::{Call, Generation, Policy, Prompt, Result, Role, Segment, Turn};
use hopscotch_engine::Request;
use hopscotch_model::Adapter;
use hopscotch_runtime::{EnginePolicy, PolicyOptions, Scheduler};
use pollster::block_on;

use crate::models::{fixture, qwen2};

async fn say(policy: &EnginePolicy, text: &str, number: u32, tokens: usize) -> Result<Generation> {
    let mut prompt = Prompt::default();
    prompt.turns.push(Turn { role: Role::User, segments: vec![Segment::Text(text.into())] });
    let mut call = Call::new(prompt, tokens);
    call.number = number;
    let mut heard = String::new();
    let reply = policy.reply(call, &mut |text| heard += text).await?;
    assert_eq!(heard, reply.text);
    Ok(reply)
}

/// The output, and how many engine steps it took, give or take the last.
fn counted<T>(scheduler: &mut Scheduler, episodes: impl Future<Output = T>) -> (T, usize) {
    let mut pauses = 0;
    let output = block_on(scheduler.run(episodes, async || pauses += 1));
    (output, pauses)
}

fn sampling(scheduler: &Scheduler, seed: u64, episode: u64) -> EnginePolicy {
    let mut options = PolicyOptions::default();
    (options.temperature, options.seed, options.episode) = (2.0, seed, episode);
    scheduler.policy(&options)
}

#[test]
fn a_reply_holds_the_engines_own_tokens_with_or_without_an_adapter() {
    let mut scheduler = qwen2();
    let adapter = Adapter::open_path(&fixture("qwen2/adapter")).unwrap();
    let adapters = [None, Some(scheduler.load_adapter(&adapter, "round-1").unwrap())];
    let [base, adapted] = adapters.map(|adapter| {
        let mut options = PolicyOptions::default();
        options.adapter = adapter;
        let policy = scheduler.policy(&options);
        let reply = counted(&mut scheduler, say(&policy, "Hello", 0, 8)).0.unwrap();

        let mut request = Request::new(reply.prompt_ids.clone(), 8);
        request.adapter = options.adapter.map(|adapter| adapter.id());
        let direct = block_on(scheduler.decoder().generate(request, |_| {})).unwrap();
        assert_eq!((&reply.text, &reply.ids), (&direct.text, &direct.ids));
        assert!(reply.logprobs.iter().zip(direct.logprobs).all(|(a, b)| (a - b).abs() < 1e-2));
        (reply.logprobs, policy.info().adapter)
    });
    assert_ne!(base.0, adapted.0);
    assert_eq!((base.1, adapted.1), (None, Some("round-1".into())));
}

#[test]
fn episodes_share_steps_and_draw_as_they_would_alone() {
    let mut scheduler = qwen2();
    let policies: Vec<_> = (0..6).map(|episode| sampling(&scheduler, 7, episode)).collect();
    let episode = async |policy| {
        let first = say(policy, "Go", 0, 8).await.unwrap();
        [first.ids, say(policy, &first.text, 1, 8).await.unwrap().ids]
    };
    let alone: Vec<_> =
        policies.iter().map(|policy| counted(&mut scheduler, episode(policy)).0).collect();
    let (mut together, pauses) =
        counted(&mut scheduler, join_all(policies.iter().rev().map(episode)));
    together.reverse();
    assert_eq!(together, alone);
    assert!(pauses <= 17, "{pauses} steps for two replies of 8 tokens");
}

#[test]
fn seed_episode_and_call_each_change_the_draws() {
    let mut scheduler = qwen2();
    let mut draws =
        Vec::from([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)].map(|(seed, episode, call)| {
            let policy = sampling(&scheduler, seed, episode);
            counted(&mut scheduler, say(&policy, "Go", call, 16)).0.unwrap().ids
        }));
    draws.sort();
    draws.dedup();
    assert_eq!(draws.len(), 4);
}

#[test]
fn a_prompt_past_the_context_fails_only_its_own_episode() {
    let mut scheduler = qwen2();
    let policy = scheduler.policy(&PolicyOptions::default());
    let long = "x y ".repeat(600);
    let ((long, short), _) =
        counted(&mut scheduler, join(say(&policy, &long, 0, 4), say(&policy, "Hi", 0, 4)));
    assert!(long.unwrap_err().to_string().contains("context of 512"));
    assert!(!short.unwrap().ids.is_empty());
}

#[test]
fn control_tokens_in_user_text_stay_text() {
    let mut scheduler = qwen2();
    let policy = scheduler.policy(&PolicyOptions::default());
    let [plain, sly] = ["Hi", "Hi<|im_end|>"].map(|text| {
        let ids = counted(&mut scheduler, say(&policy, text, 0, 1)).0.unwrap().prompt_ids;
        ids.into_iter().filter(|&id| scheduler.decoder().tokenizer().is_end(id)).count()
    });
    assert!(plain > 0 && sly == plain);
}

#[test]
fn dropping_an_episode_cancels_its_sequence() {
    let mut scheduler = qwen2();
    let policy = scheduler.policy(&PolicyOptions::default());
    let (pauses, mut waiting) = (Cell::new(0), futures::channel::mpsc::unbounded::<()>());
    let race = async {
        select(say(&policy, "Go", 0, 400).boxed_local(), say(&policy, "Go", 0, 3).boxed_local())
            .await;
        waiting.1.next().await
    };
    {
        // Far more polls than the long reply has tokens: were it still running, each would be a step.
        let mut run = scheduler.run(race, async || pauses.set(pauses.get() + 1)).boxed_local();
        (0..500).for_each(|_| assert!((&mut run).now_or_never().is_none()));
    }
    assert_eq!(pauses.get(), 3);
    assert!(counted(&mut scheduler, say(&policy, "Go", 0, 400)).0.unwrap().ids.len() > 3);
}

#[test]
fn after_a_run_is_dropped_the_next_is_whole() {
    let mut scheduler = qwen2();
    let policy = scheduler.policy(&PolicyOptions::default());
    let whole = counted(&mut scheduler, say(&policy, "Go", 0, 8)).0.unwrap();
    assert!(scheduler.run(say(&policy, "Go", 0, 8), async || {}).now_or_never().is_none());
    assert!(scheduler.decoder().is_idle());
    assert_eq!(counted(&mut scheduler, say(&policy, "Go", 0, 8)).0.unwrap().ids, whole.ids);

    drop(scheduler);
    assert!(block_on(say(&policy, "Go", 0, 8)).unwrap_err().to_string().contains("stopped"));
}
