//! Running the binary in a scratch folder, away from the user's caches and from the network.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn fixture(name: &str) -> String {
    let path = repository("tests/fixtures").join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path.to_str().unwrap().to_owned()
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

pub struct Sandbox {
    folder: TempDir,
    uses_real_hub: bool,
}

impl Sandbox {
    /// Offline, with empty caches.
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), uses_real_hub: false }
    }

    /// With the user's hub settings and downloads, but a cache of Hopscotch's own that is empty.
    pub fn with_real_hub() -> Self {
        Self { uses_real_hub: true, ..Self::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The sorted names in a folder; none if it does not exist.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(name)).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|e| e.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Everything in the files under a folder, as one text.
    pub fn all_text(&self, name: &str) -> String {
        match self.path(name).is_dir() {
            true => {
                self.list(name).iter().map(|it| self.all_text(&format!("{name}/{it}"))).collect()
            }
            false => String::from_utf8_lossy(&self.read(name)).into_owned(),
        }
    }

    /// Copies a fixture folder here, to be altered.
    pub fn copy_fixture(&self, fixture_name: &str, name: &str) {
        for entry in std::fs::read_dir(fixture(fixture_name)).unwrap().flatten() {
            if let Ok(contents) = std::fs::read(entry.path()) {
                self.write(&format!("{name}/{}", entry.file_name().display()), contents);
            }
        }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hopscotch"));
        command.args(args).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env("HOPSCOTCH_CACHE", self.path("cache"));
        if !self.uses_real_hub {
            for (name, _) in std::env::vars_os() {
                let upper = name.to_string_lossy().to_uppercase();
                if upper.starts_with("HF_") || upper.starts_with("HUGGING") {
                    command.env_remove(name);
                }
            }
            command.env("HF_HOME", self.path("hf")).env("HF_HUB_OFFLINE", "1");
            command.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(&mut self.command(args))
    }

    pub fn run_with_input(&self, args: &[&str], input: &[u8]) -> Ran {
        let mut command = self.command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    /// The one value on stdout of a successful run.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.succeeds().stdout).unwrap()
    }

    /// Asserts an orderly failure, with no result, whose message has each phrase.
    #[track_caller]
    pub fn fails_with(self, phrases: &[&str]) {
        assert!(matches!(self.code, Some(1 | 2)), "{self:#?}");
        assert_eq!(self.stdout, "");
        let message = &self.stderr[self.stderr.find("error: ").expect(&self.stderr)..];
        for phrase in phrases {
            assert!(message.contains(phrase), "no \"{phrase}\" in: {message}");
        }
    }
}
