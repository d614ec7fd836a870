//! The checkpoints that release 0.1.0 shipped. Stored runs, recipes and links still name them.

use hopscotch_model::Preset;

/// A checkpoint that is no longer shipped, with what a run needs to go on without its file.
#[derive(Clone, Copy)]
pub struct Retired {
    /// What `--adapter` calls it.
    pub name: &'static str,
    /// The preset that it was trained on.
    pub base: &'static str,
    /// Its LoRA rank, on every projection.
    pub rank: usize,
}

const ALL: [(&str, &str, usize); 12] = [
    ("small-sft", Preset::SMALL, 8),
    ("small-round-1", Preset::SMALL, 8),
    ("small-round-2", Preset::SMALL, 8),
    ("small-claims-tables", Preset::SMALL, 8),
    ("small-warm-up", Preset::SMALL, 8),
    ("small-cafe", Preset::SMALL, 8),
    ("small-lists", Preset::SMALL, 8),
    ("small-a2search", Preset::SMALL, 8),
    ("small-zero-warm-up", Preset::SMALL, 4),
    ("small-zero-proposer", Preset::SMALL, 4),
    ("small-zero-solver", Preset::SMALL, 4),
    ("large-decompose", Preset::LARGE, 4),
];

impl Retired {
    /// The release that has them.
    pub const RELEASE: &str = "0.1.0";
    /// The LoRA alpha of them all.
    pub const ALPHA: f32 = 16.0;

    /// The one called `name`.
    pub fn find(name: &str) -> Option<Self> {
        ALL.into_iter().find(|it| it.0 == name).map(|(name, base, rank)| Self { name, base, rank })
    }

    /// Its adapter's file, from the folder of that release's page or archive.
    pub fn address(self) -> String {
        crate::address(self.name)
    }

    /// The command that prints its adapter's file, in a clone of Hopscotch.
    pub fn git_show(self) -> String {
        format!("git show e4b77d5:crates/checkpoints/shipped/{}/{}", self.name, crate::WEIGHTS)
    }
}
