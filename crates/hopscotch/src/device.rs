//! Opening a device, and doing without a GPU that computes wrongly or fails.

use std::cell::{Cell, RefCell};

use anyhow::{Result, bail};
use hopscotch_engine::{BackendKind, Device, DeviceChoice, DeviceOptions};

use crate::report::{note, warn};

thread_local! {
    /// Models that ask for the same device share it, with its threads and its compiled kernels.
    static OPEN: RefCell<Vec<(DeviceOptions, Device)>> = const { RefCell::new(Vec::new()) };
    static TRUST: Cell<Trust> = const { Cell::new(Trust::Untested) };
}

/// What is known of the GPU that `--device auto` would take.
#[derive(Clone, Copy, PartialEq)]
enum Trust {
    Untested,
    Chosen,
    Wrong,
    Failed,
}

pub(crate) async fn open(mut options: DeviceOptions) -> Result<Device> {
    if matches!(TRUST.get(), Trust::Wrong | Trust::Failed) {
        options.choice = DeviceChoice::Cpu;
    }
    if let Some((_, device)) =
        OPEN.with_borrow(|all| all.iter().find(|it| it.0 == options).cloned())
        && !device.has_failed()
    {
        return Ok(device);
    }
    let device = Device::open(&options).await?;
    // A software adapter is slow to test, and only ever asked for by name.
    let needs_test = device.info().hardware_gpu;
    adopt(device, options, needs_test).await
}

async fn adopt(device: Device, mut options: DeviceOptions, needs_test: bool) -> Result<Device> {
    let is_auto = options.choice == DeviceChoice::Auto;
    if needs_test && let Some(fault) = self_test(&device).await {
        if !is_auto {
            bail!("{fault}; update its driver, or use --device cpu");
        }
        warn(format_args!("{fault}, so the CPU does the work. `hopscotch doctor` says more."));
        TRUST.set(Trust::Wrong);
        options.choice = DeviceChoice::Cpu;
        return Box::pin(open(options)).await;
    }
    if is_auto && device.info().backend == BackendKind::Gpu {
        TRUST.set(Trust::Chosen);
    }
    OPEN.with_borrow_mut(|all| {
        all.retain(|(earlier, _)| *earlier != options);
        all.push((options, device.clone()));
    });
    Ok(device)
}

/// Drivers differ, and a wrong kernel would otherwise show only as nonsense.
async fn self_test(device: &Device) -> Option<String> {
    let fault = match device.self_test().await {
        Ok(checks) => format!("{} is wrong", checks.iter().find(|check| !check.passed)?.name),
        Err(error) => error.to_string(),
    };
    Some(format!("{} failed its self-test ({fault})", device.info()))
}

/// Whether a GPU in use has been lost or has run out of memory.
pub(crate) fn has_failed() -> bool {
    OPEN.with_borrow(|all| all.iter().any(|(_, device)| device.has_failed()))
}

/// Whether the command began on a GPU, and should keep the defaults that it chose there.
pub(crate) fn has_fallen_back() -> bool {
    TRUST.get() == Trust::Failed
}

/// Runs a command, and runs it again on the CPU if a GPU that nobody asked for fails under it
/// while it `may_repeat`.
pub fn or_on_cpu(command: impl Fn() -> Result<()>, may_repeat: fn() -> bool) -> Result<()> {
    match command() {
        Err(error) if TRUST.get() == Trust::Chosen && has_failed() && may_repeat() => {
            note(format_args!("\n{error:#}\nThe GPU has failed, so the work goes to the CPU."));
            TRUST.set(Trust::Failed);
            OPEN.take();
            command()
        }
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use hopscotch_engine::{Decoder, Request};
    use hopscotch_model::Checkpoint;
    use pollster::block_on;

    use super::*;

    fn choosing(choice: DeviceChoice) -> DeviceOptions {
        DeviceOptions { choice, ..Default::default() }
    }

    /// Any adapter, even a software one, which `auto` would pass over.
    fn gpu() -> Device {
        block_on(Device::open(&choosing(DeviceChoice::Gpu))).unwrap()
    }

    /// What each attempt wrote, when the GPU is lost after the first token.
    fn attempts(choice: DeviceChoice) -> (Vec<Option<usize>>, Result<()>) {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/qwen2");
        let written = RefCell::new(Vec::new());
        let generate = async || {
            let device = match has_fallen_back() {
                true => open(choosing(choice)).await?,
                false => adopt(gpu(), choosing(choice), false).await?,
            };
            let model = Checkpoint::open_path(folder.as_ref()).await?;
            let mut decoder =
                Decoder::load(&device, &model, &Default::default(), |_, _| {}).await?;
            let mut request = Request::new(vec![1, 2, 3], 24);
            request.ignore_end = true;
            let completion = decoder.generate(request, |_| device.close()).await;
            written.borrow_mut().push(completion.as_ref().ok().map(|it| it.ids.len()));
            Ok(completion.map(drop)?)
        };
        let result = or_on_cpu(|| block_on(generate()), || true);
        (written.take(), result)
    }

    #[test]
    fn a_command_whose_gpu_is_lost_finishes_on_the_cpu() {
        let (written, result) = attempts(DeviceChoice::Auto);
        assert!(result.is_ok() && written == [None, Some(24)], "{result:?} {written:?}");
    }

    #[test]
    fn a_lost_gpu_that_was_asked_for_is_an_error() {
        let (written, result) = attempts(DeviceChoice::Gpu);
        assert_eq!(written, [None]);
        assert!(result.unwrap_err().to_string().contains("the GPU failed"));
    }

    #[test]
    fn a_gpu_that_fails_its_self_test_is_refused_or_passed_over() {
        let adopted = |choice| {
            let broken = gpu();
            broken.close();
            block_on(adopt(broken, choosing(choice), true)).map(|device| device.info().backend)
        };
        assert!(adopted(DeviceChoice::Gpu).unwrap_err().to_string().contains("self-test"));
        assert_eq!(adopted(DeviceChoice::Auto).unwrap(), BackendKind::Cpu);
    }
}
