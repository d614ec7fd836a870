//! An open GPU: its commands, reading results back, and noticing that it has failed.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

use super::commands::{Commands, Dispatch};
use super::memory::{Buffer, MAX_BINDING_BYTES, Memory};
use crate::{Error, Result};

/// The first thing that went wrong. wgpu reports failures out of band, and would panic otherwise.
type Failure = Arc<OnceLock<String>>;

/// Catch errors between one read and the next, since Safari calls no handler for uncaught ones.
/// Scopes must close innermost first, which is the order of these fields.
struct Scopes {
    validation: wgpu::ErrorScopeGuard,
    memory: wgpu::ErrorScopeGuard,
}

impl Scopes {
    fn open(device: &wgpu::Device) -> Self {
        let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        Self { memory, validation: device.push_error_scope(wgpu::ErrorFilter::Validation) }
    }

    fn close(self) -> impl Future<Output = Option<wgpu::Error>> {
        let (validation, memory) = (self.validation.pop(), self.memory.pop());
        async { memory.await.or(validation.await) }
    }
}

pub(super) struct Context {
    scopes: Cell<Option<Scopes>>,
    pub memory: Memory,
    pub commands: RefCell<Commands>,
    /// Multiply-adds in one submit, at most.
    pub budget: Cell<u64>,
    /// Taken while in use, so that a dropped read cannot leave it half mapped.
    staging: Cell<Option<wgpu::Buffer>>,
    failure: Failure,
}

impl Context {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue, budget: u64) -> Self {
        let failure = Failure::default();
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("the device was lost: {message}"));
        });
        let scopes = Cell::new(Some(Scopes::open(&device)));
        let (usage, counts) = Default::default();
        let memory =
            Memory { device, queue, usage, counts, part_bytes: Cell::new(MAX_BINDING_BYTES) };
        let commands = RefCell::new(Commands::new(&memory));
        Self { scopes, memory, commands, budget: budget.into(), staging: Cell::new(None), failure }
    }

    pub fn dispatch(&self, dispatch: Dispatch) {
        self.commands.borrow_mut().push(&self.memory, &dispatch);
    }

    /// Notes the next dispatch's multiply-adds, first submitting what is pending if both would be
    /// over the budget. A driver takes a long submit for a hang, and resets the GPU.
    pub fn make_room(&self, work: u64) {
        if self.commands.borrow().work + work > self.budget.get() {
            self.flush();
        }
        self.commands.borrow_mut().work += work;
    }

    /// Submits pending dispatches, which must come before a write to or the end of their buffers.
    pub fn flush(&self) {
        let mut commands = self.commands.borrow_mut();
        if !commands.is_empty() {
            commands.submit(&self.memory, |_| {});
        }
    }

    pub async fn read<T: Pod>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        let bytes = count * size_of::<T>();
        // Reading nothing still waits, which keeps a long prefill from piling up in the queue.
        let size = bytes.max(4) as u64;
        let staging = self.staging.take().filter(|staging| staging.size() >= size);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging = staging.unwrap_or_else(|| self.memory.create(size.max(4096), usage));
        self.memory.count(|counts| counts.read_backs += 1);
        self.commands.borrow_mut().submit(&self.memory, |encoder| {
            encoder.copy_buffer_to_buffer(&buffer.raw, 0, &staging, 0, size);
        });
        // Asked for before the scopes are awaited, so that both answers come in one round trip.
        let (sender, mapped) = futures::channel::oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, ..size, move |result| _ = sender.send(result));
        let caught = self.scopes.take().map(Scopes::close);
        self.scopes.set(Some(Scopes::open(&self.memory.device)));
        if let Some(caught) = caught
            && let Some(error) = caught.await
        {
            return Err(self.failed(error));
        }
        self.check()?;

        // Natively this blocks until the GPU is done; a browser calls back by itself.
        let polled = self.memory.device.poll(wgpu::PollType::wait_indefinitely());
        polled.map_err(|error| self.failed(error))?;
        mapped.await.map_err(|error| self.failed(error))?.map_err(|error| self.failed(error))?;
        self.check()?;

        let view = staging.get_mapped_range(..size).map_err(|error| self.failed(error))?;
        let values = bytemuck::pod_collect_to_vec(&view[..bytes]);
        drop(view);
        staging.unmap();
        self.staging.set(Some(staging));
        Ok(values)
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(Error::Gpu(failure.clone())))
    }

    /// The first failure is the cause of the later ones.
    fn failed(&self, error: impl ToString) -> Error {
        Error::Gpu(self.failure.get_or_init(|| error.to_string()).clone())
    }
}
