use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

use futures::FutureExt;
use futures::future::{join, join_all, select};
use hopscotch_agent::{Call, Generation, Policy, Prompt, Result, Role, Segment, Turn};
use hopscotch_engine::Request;
use hopscotch_model::Adapter;
use hopscotch_runtime::{LanguageModel, LoadOptions, LocalModel, PolicyOptions};
use pollster::block_on;

use crate::models::{PAUSES, cpu, fixture, open, qwen2, roomy};

async fn say(policy: &impl Policy, text: &str, number: u32, tokens: usize) -> Result<Generation> {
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
fn counted<T>(episodes: impl Future<Output = T>) -> (T, usize) {
    PAUSES.set(0);
    (block_on(episodes), PAUSES.get())
}

fn greedy(model: &LocalModel) -> Box<dyn Policy> {
    model.policy(&PolicyOptions::default())
}

fn sampling(model: &LocalModel, seed: u64, episode: u64) -> Box<dyn Policy> {
    let mut options = PolicyOptions::default();
    (options.temperature, options.seed, options.episode) = (2.0, seed, episode);
    model.policy(&options)
}

#[test]
fn a_reply_holds_the_engines_own_tokens_with_or_without_an_adapter() {
    let (model, adapter) = (qwen2(), Adapter::open_path(&fixture("qwen2/adapter")).unwrap());
    let adapted = block_on(model.with_adapter("round-1", &adapter)).unwrap();
    let [base, adapted] = [model, adapted].map(|model| {
        let policy = greedy(&model);
        let reply = block_on(say(&policy, "Hello", 0, 8)).unwrap();

        let mut request = Request::new(reply.prompt_ids.clone(), 8);
        request.adapter = model.adapter_id();
        let direct = block_on(block_on(model.decoder()).generate(request, |_| {})).unwrap();
        assert_eq!((&reply.text, &reply.ids), (&direct.text, &direct.ids));
        assert!(reply.logprobs.iter().zip(direct.logprobs).all(|(a, b)| (a - b).abs() < 1e-2));
        (reply.logprobs, policy.info().adapter)
    });
    assert_ne!(base.0, adapted.0);
    assert_eq!((base.1, adapted.1), (None, Some("round-1".into())));
}

#[test]
fn an_adapter_is_refused_by_other_weights_of_its_shape_and_unloaded_once_unused() {
    let (model, adapter) = (qwen2(), Adapter::open_path(&fixture("qwen2/adapter")).unwrap());
    let mut provenance = adapter.provenance().clone();
    provenance.fingerprint = Some(block_on(open("qwen2").fingerprint()).unwrap());
    let adapter = adapter.with_provenance(provenance);
    let refusal = block_on(roomy().with_adapter("mine", &adapter)).err().unwrap();
    assert!(refusal.to_string().contains("mine was trained on another base than tiny"));

    let mut request = Request::new(vec![1, 2, 3], 1);
    request.adapter = block_on(model.with_adapter("mine", &adapter)).unwrap().adapter_id();
    let refusal = block_on(model.decoder()).submit(request).unwrap_err();
    assert!(refusal.to_string().contains("not loaded"));
}

#[test]
fn episodes_share_steps_and_draw_as_they_would_alone() {
    let model = qwen2();
    let policies: Vec<_> = (0..6).map(|episode| sampling(&model, 7, episode)).collect();
    let episode = async |policy| {
        let first = say(policy, "Go", 0, 8).await.unwrap();
        [first.ids, say(policy, &first.text, 1, 8).await.unwrap().ids]
    };
    let alone: Vec<_> = policies.iter().map(|policy| block_on(episode(policy))).collect();
    let (mut together, pauses) = counted(join_all(policies.iter().rev().map(episode)));
    together.reverse();
    assert_eq!(together, alone);
    assert!(pauses <= 17, "{pauses} steps for two replies of 8 tokens");
}

/// A browser runs nothing else while a future keeps waking itself, so its pause would never end.
#[test]
fn replies_sleep_while_the_engine_waits() {
    let options =
        LoadOptions { pause: Some(|| Box::pin(std::future::pending())), ..Default::default() };
    let model = block_on(LocalModel::load("tiny", &cpu(), &open("qwen2"), &options, |_, _| {}));
    let policy = greedy(&model.unwrap());
    let mut replies = pin!(join_all((0..3).map(|_| say(&policy, "Go", 0, 8))));
    let wakes = Arc::new(Wakes::default());
    let waker = Waker::from(Arc::clone(&wakes));
    let mut is_woken = || {
        assert!(replies.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        wakes.0.swap(false, Relaxed)
    };
    assert!((0..10).any(|_| !is_woken()));
}

#[derive(Default)]
struct Wakes(AtomicBool);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn seed_episode_and_call_each_change_the_draws() {
    let model = qwen2();
    let mut draws =
        Vec::from([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)].map(|(seed, episode, call)| {
            block_on(say(&sampling(&model, seed, episode), "Go", call, 16)).unwrap().ids
        }));
    draws.sort();
    draws.dedup();
    assert_eq!(draws.len(), 4);
}

#[test]
fn a_prompt_past_the_context_fails_only_its_own_episode() {
    let (policy, long) = (greedy(&qwen2()), "x y ".repeat(600));
    let (long, short) = block_on(join(say(&policy, &long, 0, 4), say(&policy, "Hi", 0, 4)));
    assert!(long.unwrap_err().to_string().contains("context of 512"));
    assert!(!short.unwrap().ids.is_empty());
}

#[test]
fn control_tokens_in_user_text_stay_text() {
    let model = qwen2();
    let [plain, sly] = ["Hi", "Hi<|im_end|>"].map(|text| {
        let ids = block_on(say(&greedy(&model), text, 0, 1)).unwrap().prompt_ids;
        ids.into_iter().filter(|&id| model.tokenizer().is_end(id)).count()
    });
    assert!(plain > 0 && sly == plain);
}

#[test]
fn dropping_an_episode_cancels_its_sequence() {
    let model = qwen2();
    let policy = greedy(&model);
    let (_, pauses) = counted(async {
        let [long, short] = [400, 3].map(|tokens| say(&policy, "Go", 0, tokens).boxed_local());
        drop(select(long, short).await);
        // Were the long reply still running, this would wait for all its steps.
        assert!(model.decoder().await.is_idle());
    });
    assert_eq!(pauses, 3);
    assert!(block_on(say(&policy, "Go", 0, 400)).unwrap().ids.len() > 3);
}

#[test]
fn after_a_reply_is_dropped_in_mid_step_the_next_is_whole() {
    let policy = greedy(&qwen2());
    let whole = block_on(say(&policy, "Go", 0, 8)).unwrap();
    for polls in 1..5 {
        let mut reply = say(&policy, "Go", 0, 8).boxed_local();
        (0..polls).for_each(|_| assert!((&mut reply).now_or_never().is_none()));
        drop(reply);
        assert_eq!(block_on(say(&policy, "Go", 0, 8)).unwrap().ids, whole.ids);
    }
}
