//! A GPU that computes wrongly, refuses memory or is lost gives an error, and never text.

use hopscotch_model::{Checkpoint, DecoderConfig, Dtype};
use pollster::block_on;

use super::*;
use crate::{Decoder, Device, DeviceChoice, DeviceOptions, Error, Request};

pub(super) fn open_gpu() -> Device {
    let options = DeviceOptions { choice: DeviceChoice::Gpu, ..Default::default() };
    block_on(Device::open(&options)).unwrap()
}

/// Loads a model and writes with it. `fault` is called as the load goes, with false, and then as
/// the text comes, with true.
fn write(device: &Device, fault: impl Fn(bool)) -> Result<Vec<u32>> {
    let model = Checkpoint::synthetic(DecoderConfig::default(), Dtype::Q8_0, 0)?;
    let mut decoder =
        block_on(Decoder::load(device, &model, &Default::default(), |_, _| fault(false)))?;
    let request = Request { ignore_end: true, ..Request::new(vec![1, 2, 3], 64) };
    Ok(block_on(decoder.generate(request, |_| fault(true)))?.ids)
}

#[test]
fn a_device_lost_in_mid_load_or_mid_answer_is_an_error_and_a_new_one_works() {
    let expected = write(&open_gpu(), |_| {}).unwrap();
    for when in [false, true] {
        let device = open_gpu();
        let result = write(&device, |now| _ = (now == when).then(|| device.close()));
        assert!(matches!(result, Err(Error::Gpu(_))) && device.has_failed(), "{result:?}");
        assert_eq!(write(&open_gpu(), |_| {}).unwrap(), expected);
    }
}

#[test]
fn one_failed_allocation_is_an_error_and_not_nonsense() {
    for when in [false, true] {
        let device = open_gpu();
        let allocate = || device.gpu().unwrap().memory.create(1 << 40, wgpu::BufferUsages::STORAGE);
        let result = write(&device, |now| _ = (now == when).then(allocate));
        assert!(matches!(result, Err(Error::Gpu(_))) && device.has_failed(), "{result:?}");
    }
}

#[test]
fn the_self_test_notices_one_slightly_wrong_kernel() {
    let device = open_gpu();
    let source = Kernel::LayerNorm.source().replace("+ bias[i]", "+ 0.99 * bias[i]");
    let gpu = device.gpu().unwrap();
    gpu.commands.borrow_mut().substitute(&gpu.memory, Kernel::LayerNorm, &source, (2, 1));
    let checks = block_on(device.self_test()).unwrap();
    let failed: Vec<_> = checks.iter().filter(|it| !it.passed).map(|it| &it.name).collect();
    assert_eq!(failed, ["layer norm"]);
}
