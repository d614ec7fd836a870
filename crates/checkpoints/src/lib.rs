//! The trained adapters that ship with Hopscotch. Each has a folder in `shipped`, with its card,
//! its recipe and its run's curves.
//!
//! ```
//! use hopscotch_agent::Method;
//! use hopscotch_checkpoints::Shipped;
//!
//! let best = Shipped::best("smollm2-135m", Method::Decompose).unwrap();
//! assert_eq!(best.adapter().unwrap().base(), Some(best.base));
//! ```

#![warn(missing_docs)]

use hopscotch_agent::Method;
use hopscotch_model::Preset;

/// A shipped checkpoint.
#[derive(Clone, Copy)]
pub struct Shipped {
    /// What `--adapter` calls it.
    pub name: &'static str,
    /// The preset that it was trained on.
    pub base: &'static str,
    /// The checkpoint that its training started from, unless that was the base.
    pub parent: Option<&'static str>,
    /// How it was trained, in a few words.
    pub summary: &'static str,
    /// Whether its last stage learnt from rewards, and not from demonstrations.
    pub is_rewarded: bool,
    /// The methods that it was taught.
    pub methods: &'static [Method],
    /// The page fetches the file instead, so that a visitor downloads only the one in use.
    #[cfg(not(target_arch = "wasm32"))]
    weights: &'static [u8],
}

macro_rules! shipped {
    ($name:literal, $($field:ident: $value:expr,)*) => {
        Shipped {
            name: $name,
            $($field: $value,)*
            #[cfg(not(target_arch = "wasm32"))]
            weights: match cfg!(feature = "no-weights") {
                true => &[],
                false => include_bytes!(concat!("../shipped/", $name, "/weights.adapter")),
            },
        }
    };
}

/// Of those with one base and method, the first scored best on dev. A proposer has no score, so the one
/// that was rewarded leads.
static ALL: &[Shipped] = &[
    shipped! {
        "small-round-1",
        base: Preset::SMALL,
        parent: Some("small-sft"),
        summary: "trained by a round of self-play, with no gain shown",
        is_rewarded: true,
        methods: &[Method::Decompose],
    },
    shipped! {
        "small-sft",
        base: Preset::SMALL,
        parent: None,
        summary: "taught from worked examples",
        is_rewarded: false,
        methods: &[Method::Decompose, Method::Rag],
    },
    shipped! {
        "small-round-2",
        base: Preset::SMALL,
        parent: Some("small-round-1"),
        summary: "trained by more self-play, with no gain shown",
        is_rewarded: true,
        methods: &[Method::Decompose],
    },
    shipped! {
        "small-claims-tables",
        base: Preset::SMALL,
        parent: Some("small-sft"),
        summary: "drilled on claims and tables",
        is_rewarded: false,
        methods: &[Method::Verify, Method::Program],
    },
    shipped! {
        "small-zero-proposer",
        base: Preset::SMALL,
        parent: Some("small-zero-warm-up"),
        summary: "trained against its solver",
        is_rewarded: true,
        methods: &[Method::Propose],
    },
    shipped! {
        "small-cafe",
        base: Preset::SMALL,
        parent: Some("small-warm-up"),
        summary: "taught further, then rewarded by CAFE",
        is_rewarded: true,
        methods: &[Method::Feedback],
    },
    shipped! {
        "small-warm-up",
        base: Preset::SMALL,
        parent: Some("small-sft"),
        summary: "taught the multi-turn methods by example",
        is_rewarded: false,
        methods: &[Method::Search, Method::Ambiguous, Method::Feedback, Method::Propose],
    },
    shipped! {
        "small-zero-solver",
        base: Preset::SMALL,
        parent: Some("small-zero-warm-up"),
        summary: "trained against its proposer",
        is_rewarded: true,
        methods: &[Method::Search],
    },
    shipped! {
        "small-zero-warm-up",
        base: Preset::SMALL,
        parent: None,
        summary: "taught by examples built from the corpus",
        is_rewarded: false,
        methods: &[Method::Search, Method::Propose],
    },
    shipped! {
        "small-a2search",
        base: Preset::SMALL,
        parent: Some("small-lists"),
        summary: "rewarded for listing every answer",
        is_rewarded: true,
        methods: &[Method::Ambiguous],
    },
    shipped! {
        "small-lists",
        base: Preset::SMALL,
        parent: Some("small-sft"),
        summary: "taught by example to list mined answers",
        is_rewarded: false,
        methods: &[Method::Ambiguous],
    },
    shipped! {
        "large-decompose",
        base: Preset::LARGE,
        parent: None,
        summary: "taught by example, then by a round of self-play",
        is_rewarded: true,
        methods: &[Method::Decompose],
    },
];

impl Shipped {
    /// Every one.
    pub fn all() -> &'static [Self] {
        ALL
    }

    /// The one called `name`.
    pub fn find(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|it| it.name == name)
    }

    /// Those for a preset and a method, the best first.
    fn taught(base: &str, method: Method) -> impl DoubleEndedIterator<Item = &'static Self> {
        ALL.iter().filter(move |it| it.base == base && it.methods.contains(&method))
    }

    /// The best for a preset and a method, if any was taught it.
    pub fn best(base: &str, method: Method) -> Option<&'static Self> {
        Self::taught(base, method).next()
    }

    /// The one for a preset and a method that was trained furthest, which need not be the best.
    pub fn furthest(base: &str, method: Method) -> Option<&'static Self> {
        Self::taught(base, method).rev().max_by_key(|it| it.lineage().len())
    }

    /// The checkpoint that answers for this one: itself, unless it only sets questions, and then
    /// the searcher that was trained beside it.
    pub fn solver(&'static self) -> &'static Self {
        let beside = Self::taught(self.base, Method::Search).find(|it| it.parent == self.parent);
        beside.filter(|_| self.methods == [Method::Propose]).unwrap_or(self)
    }

    /// The checkpoints that led to it, oldest first, and then itself.
    pub fn lineage(&'static self) -> Vec<&'static Self> {
        let mut lineage = self.parent.and_then(Self::find).map(Self::lineage).unwrap_or_default();
        lineage.push(self);
        lineage
    }

    /// Every name, for a message.
    pub fn names() -> String {
        ALL.iter().map(|it| it.name).collect::<Vec<_>>().join(", ")
    }

    /// Its adapter's file, from the folder of a built page.
    pub fn address(&self) -> String {
        format!("checkpoints/{}/weights.adapter", self.name)
    }

    /// Its adapter, which the library holds.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn adapter(&self) -> hopscotch_model::Result<hopscotch_model::Adapter> {
        if self.weights.is_empty() {
            let problem = format!("this build leaves out {}; give --adapter none", self.name);
            return Err(hopscotch_model::Error::Invalid(problem));
        }
        hopscotch_model::Adapter::from_compact(self.name, self.weights)
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use std::path::Path;

    use hopscotch_agent::Pack;

    use super::*;

    #[test]
    fn each_fits_its_base_and_brings_prompts_for_its_methods() {
        for shipped in ALL {
            let (adapter, preset) =
                (shipped.adapter().unwrap(), Preset::find(shipped.base).unwrap());
            adapter.check(&preset.shape().unwrap()).unwrap();
            assert!(shipped.parent.is_none_or(|name| Shipped::find(name).is_some()));
            let origin = adapter.provenance();
            assert_eq!((&*origin.base, origin.quant), (preset.name, Some(preset.quant)));
            assert!(origin.fingerprint.is_some() && origin.labelled.is_some());
            let pack = Pack::parse(shipped.name, origin.pack_text.as_ref().unwrap()).unwrap();
            shipped.methods.iter().for_each(|&method| pack.check_method(method).unwrap());
        }
    }

    #[test]
    fn both_default_models_have_one_for_the_default_method() {
        for base in [Preset::SMALL, Preset::LARGE] {
            assert_eq!(Shipped::best(base, Method::default()).map(|it| it.base), Some(base));
        }
    }

    #[test]
    fn dr_zeros_proposer_has_its_own_solver_and_neither_saw_a_label() {
        let proposer = Shipped::best(Preset::SMALL, Method::Propose).unwrap();
        let solver = proposer.solver();
        assert_eq!([proposer.name, solver.name], ["small-zero-proposer", "small-zero-solver"]);
        for role in [proposer, solver] {
            assert_eq!(role.adapter().unwrap().provenance().labelled, Some(Vec::new()));
        }
    }

    #[test]
    fn a2searchs_checkpoint_never_saw_the_set_that_scores_it() {
        let adapter = Shipped::find("small-a2search").unwrap().adapter().unwrap();
        let seen = adapter.provenance().labelled.as_ref().unwrap();
        assert!(seen.contains(&"nq".into()) && !seen.contains(&"ambigqa".into()), "{seen:?}");
    }

    #[test]
    fn every_folder_is_listed_and_whole_and_together_they_are_under_32_mb() {
        let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("shipped");
        let mut bytes = 0;
        for folder in folders.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            assert!(Shipped::find(folder.file_name().unwrap().to_str().unwrap()).is_some());
            for file in ["weights.adapter", "README.md", "recipe.toml", "history.json"] {
                let size = folder.join(file).metadata().expect(file).len();
                assert!(size > 0, "{file} in {folder:?} is empty");
            }
            let files = folder.read_dir().unwrap();
            bytes += files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>();
        }
        assert!(bytes <= 32_000_000, "{bytes}");
    }
}
