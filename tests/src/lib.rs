//! What the end-to-end tests share: the built binary, sites to serve, and a browser to visit them.
//!
//! `scripts/serve --build-only` must have run first. `scripts/test` sees to that.

mod browser;
mod host;
mod page;
mod site;
mod worker;

use std::{
    path::{Path, PathBuf},
    process::{Child, Command},
};

pub use browser::{Browser, INSECURE_HOST};
pub use host::{Behaviour, Fault, Host};
pub use page::Page;
pub use site::{Server, Site};
pub use worker::Worker;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The release build of `hopscotch`, in the target folder that holds this test.
pub fn hopscotch() -> Command {
    let test = std::env::current_exe().unwrap();
    let binary = test.ancestors().nth(3).unwrap().join("release/hopscotch");
    assert!(binary.is_file(), "{} is missing: run scripts/serve --build-only", binary.display());
    Command::new(binary)
}

/// Runs a command that must succeed, and gives what it printed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A child process that ends when dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
