//! What `scripts/fuzz` feeds: each target takes any bytes, and uses whatever they parse as.
//! An error is a pass. A panic, a hang or a huge allocation is a finding.

mod files;
mod office;
mod pages;
mod pdf;
mod replies;

/// A parser under test.
pub struct Target {
    /// What `scripts/fuzz` calls it.
    pub name: &'static str,
    /// Tries one input, and says whether it was accepted.
    pub run: fn(&[u8]) -> bool,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub const TARGETS: [Target; 11] = [
    Target { name: "gguf", run: files::gguf, seeds: files::gguf_seeds },
    Target { name: "index", run: files::index, seeds: files::index_seeds },
    Target { name: "adapter", run: files::adapter, seeds: files::adapter_seeds },
    Target { name: "html", run: pages::html, seeds: pages::html_seeds },
    Target { name: "markdown", run: pages::markdown, seeds: pages::markdown_seeds },
    Target { name: "reply", run: replies::episode, seeds: replies::episode_seeds },
    Target { name: "program", run: replies::program, seeds: replies::program_seeds },
    Target { name: "pdf", run: pdf::file, seeds: pdf::file_seeds },
    Target { name: "layout", run: pdf::pages, seeds: pdf::page_seeds },
    Target { name: "office", run: office::package, seeds: office::package_seeds },
    Target { name: "sheet", run: office::sheet, seeds: office::sheet_seeds },
];

fn repository(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}
