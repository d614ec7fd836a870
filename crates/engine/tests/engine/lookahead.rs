//! Making several tokens in a step must never change which tokens.

use fastrand::Rng;
use hopscotch_engine::{Decoder, Request};
use hopscotch_model::Dtype;
use pollster::block_on;

use crate::{checkpoint, cpu, devices, largest_gap, load, qwen2, request};

/// The ids and log-probabilities written, and the steps that they took.
fn write(decoder: &mut Decoder, request: &Request, drafting: bool) -> (Vec<(u32, f32)>, usize) {
    decoder.submit(Request { drafting, ..request.clone() }).unwrap();
    let (mut written, mut steps) = (Vec::new(), 0);
    while !decoder.is_idle() {
        written.extend(block_on(decoder.step()).unwrap().iter().map(|u| (u.token, u.logprob)));
        steps += 1;
    }
    (written, steps)
}

#[test]
fn drafts_save_steps_and_change_no_bit_nor_the_cache_that_they_leave() {
    let mut decoder = load(&cpu(), &checkpoint("qwen2", Dtype::Q4_0), &Default::default());
    let (rng, mut saved) = (&mut Rng::with_seed(3), 0);
    for _ in 0..60 {
        // Every token is in the prompt, so there is always a draft, and most are rejected.
        let mut prompt: Vec<_> = (0..250).take(if rng.bool() { 250 } else { 5 }).collect();
        rng.shuffle(&mut prompt);
        let mut first = request(prompt, rng.usize(1..60));
        first.sampling.temperature = [0.0, 0.3][rng.usize(..2)];
        first.sampling.repetition_penalty = [1.0, 0.5, 1.1][rng.usize(..3)];
        first.sampling.seed = rng.u64(..);
        let [(drafted, few), (plain, many)] = [true, false].map(|drafting| {
            decoder.clear_cache();
            let (mut written, steps) = write(&mut decoder, &first, drafting);
            let mut second = first.clone();
            second.prompt.extend(written.iter().map(|(id, _)| id));
            written.extend(write(&mut decoder, &second, false).0);
            (written, steps)
        });
        assert_eq!(drafted, plain);
        saved += many - few;
    }
    assert!(saved > 100, "only {saved} steps were saved");
}

#[test]
fn tokens_fed_back_on_a_gpu_are_penalised_as_on_the_cpu() {
    for penalty in [0.7, 1.5] {
        let mut request = request(vec![5, 6, 7], 30);
        request.sampling.repetition_penalty = penalty;
        let [cpu, gpus @ ..] = devices().map(|device| -> (Vec<_>, Vec<_>) {
            write(&mut qwen2(&device), &request, false).0.into_iter().unzip()
        });
        for gpu in gpus {
            assert_eq!(gpu.0, cpu.0);
            assert!(largest_gap(&gpu.1, &cpu.1) < 0.02);
        }
    }
}

#[test]
fn pages_filled_by_fed_back_tokens_serve_the_next_prompt() {
    for device in &devices()[1..] {
        let mut decoder = qwen2(device);
        let free = block_on(decoder.generate(request(vec![5, 6, 7], 40), |_| {})).unwrap();
        // Prompts that end before, at and after the end of the second page.
        for length in 28..32 {
            decoder.clear_cache();
            let id = decoder.submit(request(vec![5, 6, 7], 40)).unwrap();
            let mut written = 0;
            while written < length {
                written += block_on(decoder.step()).unwrap().len();
            }
            decoder.cancel(id);
            let prompt = [&[5, 6, 7], &free.ids[..length]].concat();
            let rest = block_on(decoder.generate(request(prompt, 40 - length), |_| {})).unwrap();
            assert_eq!(rest.ids, free.ids[length..]);
            assert!(largest_gap(&rest.logprobs, &free.logprobs[length..]) < 0.02);
        }
    }
}
