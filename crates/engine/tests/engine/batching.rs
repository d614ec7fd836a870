//! Batching, the shared cache and cancelling must never change what a sequence writes.

use std::collections::HashMap;

use fastrand::Rng;
use hopscotch_engine::{Decoder, DecoderOptions, Finish, Request, SequenceId, Update};
use hopscotch_model::{Adapter, Dtype};
use pollster::block_on;

use crate::{checkpoint, cpu, devices, fixture, largest_gap, load, qwen2, request};

fn prompt(rng: &mut Rng, len: usize) -> Vec<u32> {
    (0..len).map(|_| rng.u32(..250)).collect()
}

/// Steps until idle. Returns each sequence's updates, and the number of steps.
fn drain(decoder: &mut Decoder) -> (HashMap<SequenceId, Vec<Update>>, usize) {
    let (mut updates, mut steps) = (HashMap::<_, Vec<_>>::new(), 0);
    while !decoder.is_idle() {
        for update in block_on(decoder.step()).unwrap() {
            updates.entry(update.sequence).or_default().push(update);
        }
        steps += 1;
    }
    (updates, steps)
}

/// Runs random requests together in a tight cache, cancelling some, and then each alone.
fn crowd_matches_solitude(decoder: &mut Decoder, rng: &mut Rng, count: usize, tolerance: f32) {
    let adapter = Adapter::open_path(&fixture("qwen2/adapter")).unwrap();
    let adapter = decoder.load_adapter(&adapter).unwrap();
    let stems = [prompt(rng, 50), prompt(rng, 50)];
    let mut requests = Vec::new();
    for _ in 0..count {
        let stem = &stems[rng.usize(..2)][..rng.usize(1..=50)];
        let tail = rng.usize(..3) * 7;
        let mut request = request([stem, &prompt(rng, tail)].concat(), rng.usize(1..20));
        request.adapter = rng.bool().then_some(adapter);
        request.sampling.temperature = f32::from(rng.u8(..2));
        (request.sampling.top_p, request.sampling.seed) = (0.9, rng.u64(..));
        requests.push((decoder.submit(request.clone()).unwrap(), request));
    }
    let early: Vec<_> = (0..3).flat_map(|_| block_on(decoder.step()).unwrap()).collect();
    let cancelled: Vec<_> = requests.extract_if(.., |_| rng.u8(..5) == 0).collect();
    cancelled.iter().for_each(|(id, _)| decoder.cancel(*id));
    let (late, _) = drain(decoder);
    assert!(cancelled.iter().all(|(id, _)| !late.contains_key(id)));

    for (id, request) in requests {
        let updates =
            early.iter().filter(|u| u.sequence == id).chain(late.get(&id).into_iter().flatten());
        let (ids, logprobs): (Vec<_>, Vec<_>) = updates.map(|u| (u.token, u.logprob)).unzip();
        decoder.clear_cache();
        let alone = block_on(decoder.generate(request, |_| {})).unwrap();
        assert_eq!(ids, alone.ids);
        assert!(largest_gap(&logprobs, &alone.logprobs) <= tolerance);
    }
}

fn tight(step_tokens: usize, pages: usize) -> DecoderOptions {
    DecoderOptions { context: Some(96), step_tokens, cache_bytes: pages * 8192 }
}

#[test]
fn on_the_cpu_a_sequence_is_bit_for_bit_the_same_in_any_batch() {
    let (device, model) = (cpu(), checkpoint("qwen2", Dtype::Q4_0));
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let mut decoder = load(&device, &model, &tight(rng.usize(1..100), rng.usize(..120)));
        crowd_matches_solitude(&mut decoder, rng, 40, 0.0);
    }
}

#[test]
fn on_a_gpu_a_sequence_writes_the_same_in_any_batch() {
    for device in &devices()[1..] {
        let mut decoder = load(device, &checkpoint("qwen2", Dtype::Q4_0), &tight(70, 30));
        crowd_matches_solitude(&mut decoder, &mut Rng::with_seed(1), 10, 0.02);
    }
}

#[test]
fn a_shared_prefix_is_computed_once_within_a_batch_and_across_batches() {
    let mut decoder = load(&cpu(), &checkpoint("qwen2", Dtype::F16), &tight(16, 120));
    let prompt = prompt(&mut Rng::with_seed(2), 81);
    let steps_for = |decoder: &mut Decoder, copies: usize| {
        for _ in 0..copies {
            decoder.submit(request(prompt.clone(), 1)).unwrap();
        }
        drain(decoder).1
    };
    assert_eq!(steps_for(&mut decoder, 8), 6, "five pages, then everyone's last token");
    assert_eq!(steps_for(&mut decoder, 8), 1);
    decoder.clear_cache();
    assert_eq!(steps_for(&mut decoder, 1), 6);
}

#[test]
fn a_seed_gives_the_same_tokens_on_every_back_end_and_another_seed_others() {
    let sample = |decoder: &mut Decoder, seed| {
        let mut request = request(vec![5, 6, 7], 12);
        (request.sampling.temperature, request.sampling.seed) = (1.0, seed);
        block_on(decoder.generate(request, |_| {})).unwrap().ids
    };
    let runs = devices().map(|device| {
        let decoder = &mut qwen2(&device);
        [sample(decoder, 1), sample(decoder, 2)]
    });
    assert_ne!(runs[0][0], runs[0][1]);
    assert!(runs.iter().all(|run| *run == runs[0]));
}

#[test]
fn a_stop_string_ends_the_text_before_it() {
    devices().iter().map(qwen2).for_each(stops_before_the_string);
}

fn stops_before_the_string(mut decoder: Decoder) {
    let free = block_on(decoder.generate(request(vec![5, 6, 7], 40), |_| {})).unwrap();
    assert_eq!((free.finish, free.ids.len()), (Finish::Length, 40));
    let stop: String = free.text.chars().skip(5).take(3).collect();
    let stopping = Request { stop: vec![stop.clone()], ..request(vec![5, 6, 7], 40) };
    let mut streamed = String::new();
    let stopped = block_on(decoder.generate(stopping, |update| streamed += &update.text)).unwrap();
    assert_eq!(stopped.finish, Finish::Stop);
    assert_eq!(stopped.text, free.text.split(&stop).next().unwrap());
    assert_eq!(streamed, stopped.text);
}
