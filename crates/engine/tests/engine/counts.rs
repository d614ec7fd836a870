//! What decoding asks of a GPU, counted with the hardware kernels.

use hopscotch_engine::{DeviceChoice, GpuCounts, KernelShape, Request};
use hopscotch_model::Adapter;
use pollster::block_on;

use crate::{cpu, fixture, open, qwen2, request};

const TOKENS: u64 = 48;

/// The counts before and after decoding [`TOKENS`] tokens, and the model's layers.
fn decode(with_adapter: bool, repetition_penalty: f32) -> (GpuCounts, GpuCounts, u64) {
    let device = open(DeviceChoice::Gpu, Some(KernelShape::Hardware));
    let mut decoder = qwen2(&device);
    let adapter = Adapter::open_path(&fixture("qwen2/adapter")).unwrap();
    let mut request = request(vec![5, 6, 7], 4 + TOKENS as usize);
    request.adapter = with_adapter.then(|| decoder.load_adapter(&adapter).unwrap());
    request.sampling.repetition_penalty = repetition_penalty;
    decoder.submit(request).unwrap();
    assert_eq!(block_on(decoder.step()).unwrap().len(), 4);
    let before = device.counts();
    while !decoder.is_idle() {
        block_on(decoder.step()).unwrap();
    }
    (before, device.counts(), decoder.config().layers as u64)
}

#[test]
fn a_token_is_one_pass_of_seven_dispatches_a_layer_or_eleven_with_an_adapter() {
    for (with_adapter, a_layer) in [(false, 7), (true, 11)] {
        let (before, after, layers) = decode(with_adapter, 1.0);
        // Beside the layers: the lookup, the head and the draw, and feeding three tokens of four.
        let expected = TOKENS * (a_layer * layers + 3) + TOKENS / 4 * 3;
        assert_eq!(after.dispatches - before.dispatches, expected);
        assert_eq!(after.passes - before.passes, TOKENS);
    }
}

#[test]
fn decoding_creates_nothing_and_reads_back_once_in_four_tokens() {
    for (with_adapter, penalty) in [(false, 1.0), (true, 1.2)] {
        let (before, after, _) = decode(with_adapter, penalty);
        assert_eq!((after.buffers, after.bind_groups), (before.buffers, before.bind_groups));
        assert_eq!(after.read_backs - before.read_backs, TOKENS / 4);
    }
}

#[test]
fn a_small_model_loads_with_one_read_back() {
    let device = open(DeviceChoice::Gpu, None);
    qwen2(&device);
    assert_eq!(device.counts().read_backs, 1);
}

#[test]
fn timing_names_each_kernel_and_counts_its_calls() {
    for device in [cpu(), open(DeviceChoice::Gpu, None)] {
        let mut decoder = qwen2(&device);
        let request = Request { drafting: false, ..request(vec![5, 6, 7], 6) };
        device.start_timing().unwrap();
        block_on(decoder.generate(request, |_| {})).unwrap();
        let times = device.stop_timing();
        let calls = |name| times.iter().find(|time| time.name == name).unwrap().calls;
        assert_eq!(calls("Sample"), 6);
        assert_eq!(calls("RopeStore"), 6 * decoder.config().layers as u64);
        assert!(times[0].seconds > 0.0 && device.stop_timing().is_empty());
    }
}
