//! The tiny models, and files that are held in memory.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Cursor, ErrorKind, Write};
use std::path::Path;
use std::rc::Rc;

use hopscotch_data::{Fill, Storage};
use hopscotch_engine::{Device, DeviceChoice, DeviceOptions};
use hopscotch_model::Checkpoint;

pub fn checkpoint(family: &str) -> Checkpoint {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
    pollster::block_on(Checkpoint::open_path(&fixtures.join(family))).unwrap()
}

/// The engine, on one thread of the CPU.
pub fn engine() -> Device {
    let options =
        DeviceOptions { choice: DeviceChoice::Cpu, threads: Some(1), ..Default::default() };
    pollster::block_on(Device::open(&options)).unwrap()
}

/// Each file's bytes, by its name. Clones share them.
#[derive(Clone, Default)]
pub struct InMemory(pub Rc<RefCell<BTreeMap<String, Vec<u8>>>>);

struct Appender(InMemory, String);

impl Storage for InMemory {
    fn describe(&self, name: &str) -> String {
        format!("memory:{name}")
    }

    fn is_file(&self, name: &str) -> bool {
        self.0.borrow().contains_key(name)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let child = |name: &String| Some(name.strip_prefix(&prefix)?.split('/').next()?.to_owned());
        self.0.borrow().keys().filter_map(child).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(Cursor::new(self.0.borrow().get(name).ok_or(ErrorKind::NotFound)?.clone())))
    }

    fn write(&self, name: &str, fill: Fill) -> io::Result<()> {
        let mut bytes = Vec::new();
        fill(&mut bytes).map(|()| _ = self.0.borrow_mut().insert(name.into(), bytes))
    }

    fn append(&self, name: &str, keep: u64) -> io::Result<(u64, Box<dyn Write>)> {
        let mut files = self.0.borrow_mut();
        let bytes = files.entry(name.into()).or_default();
        bytes.truncate(keep as usize);
        Ok((bytes.len() as u64, Box::new(Appender(self.clone(), name.into()))))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.0.borrow_mut().retain(|file, _| !Path::new(file).starts_with(name));
        Ok(())
    }
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.0.borrow_mut().entry(self.1.clone()).or_default().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
