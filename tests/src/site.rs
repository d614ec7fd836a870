//! Throwaway copies of the built site, and `hopscotch serve` on them.

use std::{
    ffi::OsStr,
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::{Process, hopscotch, output_of, repository};

/// A folder to serve. The page lies in a sub-folder, so every test shows that a sub-path works.
pub struct Site(tempfile::TempDir);

/// A running file server.
pub struct Server {
    /// The page's address.
    pub url: String,
    _process: Process,
}

impl Server {
    /// Python's `http.server` on a folder. It knows nothing of Hopscotch, nor of ranges.
    pub fn plain(folder: &Path) -> Self {
        let mut command = Command::new("python3");
        command.args(["-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]).current_dir(folder);
        Self::start(command, |line| line.split(['(', ')']).nth(1).expect(line).to_owned())
    }

    /// Runs a server whose first line tells its address.
    fn start(mut command: Command, url: impl Fn(&str) -> String) -> Self {
        let mut process =
            Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let line = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next();
        Self { url: url(&line.expect("the server printed no address").unwrap()), _process: process }
    }
}

impl Site {
    /// Where the page lies within [`Site::root`].
    pub const FOLDER: &str = "some/where/";
    /// The small model's file.
    pub const MODEL: &str = "models/smollm2-135m.q8_0.gguf";
    /// The embedder's file.
    pub const EMBEDDER: &str = "models/e5-small.q8_0.gguf";
    /// The reranker's file.
    pub const RERANKER: &str = "models/ms-marco-minilm.q8_0.gguf";
    /// The index's file.
    pub const INDEX: &str = "sample.index";

    /// The page and these other files of `dist`. It names no hub, so it can ask none.
    pub fn with(files: &[&str]) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.copy_page("");
        for name in files {
            fs::copy(repository("dist").join(name), site.path(name)).expect(name);
        }
        site.configure(json!({}));
        site
    }

    fn copy_page(&self, folder: &str) {
        let built = fs::read_dir(repository("dist").join(folder));
        for entry in built.expect("run scripts/serve --build-only first").map(Result::unwrap) {
            match format!("{folder}{}", entry.file_name().display()).as_str() {
                "models" | Self::INDEX => {}
                name if entry.path().is_dir() => self.copy_page(&format!("{name}/")),
                name => _ = fs::copy(entry.path(), self.path(name)).expect(name),
            }
        }
    }

    /// The site as `scripts/serve` makes it.
    pub fn complete() -> Self {
        Self::with(&[Self::MODEL, Self::EMBEDDER, Self::RERANKER, Self::INDEX])
    }

    /// The same with no reranker, which the page then does without.
    pub fn without_reranker() -> Self {
        Self::with(&[Self::MODEL, Self::EMBEDDER, Self::INDEX])
    }

    /// The folder to serve.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// A place beside the page, whose folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.root().join(Self::FOLDER).join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Writes `site.json`.
    pub fn configure(&self, mut settings: Value) {
        settings["version"] = 1.into();
        fs::write(self.path("site.json"), settings.to_string()).unwrap();
    }

    /// Adds a file made by `hopscotch export`.
    pub fn export(&self, name: &str, model: impl AsRef<OsStr>, options: &[&str]) -> PathBuf {
        let path = self.path(name);
        let mut export = hopscotch();
        export.args(["export", "--model"]).arg(model).args(options);
        output_of(export.arg("--out").arg(&path));
        path
    }

    /// Serves it on a free port.
    pub fn serve(&self) -> Server {
        fs::write(self.root().join("index.html"), "The page is further down.").unwrap();
        let mut command = hopscotch();
        command.arg("serve").arg(self.root()).args(["--port", "0"]);
        Server::start(command, |address| format!("{address}{}", Self::FOLDER))
    }
}
