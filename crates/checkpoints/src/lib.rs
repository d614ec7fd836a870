//! The trained adapters that ship with Hopscotch, one for each base. Each has a folder in
//! `shipped`, with its card, its recipe and its run's curves.
//!
//! ```
//! use hopscotch_agent::Method;
//! use hopscotch_checkpoints::Shipped;
//!
//! let best = Shipped::best("smollm2-135m", Method::Decompose).unwrap();
//! assert_eq!(best.address(), "checkpoints/small/weights.adapter");
//! ```

#![warn(missing_docs)]

mod retired;

use hopscotch_agent::Method;
use hopscotch_model::Preset;
pub use retired::Retired;

/// The adapter's file, in a checkpoint's folder.
pub const WEIGHTS: &str = "weights.adapter";

/// A shipped checkpoint.
#[derive(Clone, Copy)]
pub struct Shipped {
    /// What `--adapter` calls it.
    pub name: &'static str,
    /// The preset that it was trained on.
    pub base: &'static str,
    /// How it was trained, in a few words.
    pub summary: &'static str,
    /// The methods that it was taught.
    pub methods: &'static [Method],
}

/// The methods that search and then read.
const READING: &[Method] = &[Method::Decompose, Method::Rag, Method::Verify];
const ALL_BUT_CLOSED_BOOK: &[Method] = &[
    Method::Decompose,
    Method::Rag,
    Method::Verify,
    Method::Program,
    Method::Search,
    Method::Ambiguous,
    Method::Feedback,
    Method::Propose,
];
const BY_EXAMPLE: &str = "taught to plan, read and decline by example";

static ALL: &[Shipped] = &[
    Shipped {
        name: "small",
        base: Preset::SMALL,
        summary: BY_EXAMPLE,
        methods: ALL_BUT_CLOSED_BOOK,
    },
    Shipped {
        name: "medium",
        base: "smollm2-360m",
        summary: BY_EXAMPLE,
        methods: ALL_BUT_CLOSED_BOOK,
    },
    Shipped { name: "large", base: Preset::LARGE, summary: BY_EXAMPLE, methods: READING },
    Shipped { name: "largest", base: Preset::LARGEST, summary: BY_EXAMPLE, methods: READING },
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

    /// A preset's checkpoint, if it has one that was taught the method.
    pub fn best(base: &str, method: Method) -> Option<&'static Self> {
        ALL.iter().find(|it| it.base == base && it.methods.contains(&method))
    }

    /// Every name, for a message.
    pub fn names() -> String {
        ALL.iter().map(|it| it.name).collect::<Vec<_>>().join(", ")
    }

    /// Its adapter's file, from the folder of a built page or a release archive.
    pub fn address(&self) -> String {
        address(self.name)
    }

    /// Its adapter's bytes, for the small default alone. The page fetches even that one.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn embedded(&self) -> Option<&'static [u8]> {
        let is_embedded = self.base == Preset::SMALL && !cfg!(feature = "no-weights");
        is_embedded.then_some(include_bytes!("../shipped/small/weights.adapter"))
    }

    /// Its folder in the source that this was built from: a checkout, or `cargo install`'s copy.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn source_folder(&self) -> std::path::PathBuf {
        [env!("CARGO_MANIFEST_DIR"), "shipped", self.name].iter().collect()
    }
}

/// Where a checkpoint's adapter lies, in any folder that holds checkpoints.
fn address(name: &str) -> String {
    format!("checkpoints/{name}/{WEIGHTS}")
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use hopscotch_agent::Pack;
    use hopscotch_model::Adapter;

    use super::*;

    #[test]
    fn each_fits_its_base_and_brings_prompts_for_its_methods() {
        for shipped in ALL {
            let adapter = Adapter::open_path(&shipped.source_folder().join(WEIGHTS)).unwrap();
            let preset = Preset::find(shipped.base).unwrap();
            adapter.check(&preset.shape().unwrap()).unwrap();
            let origin = adapter.provenance();
            assert_eq!((&*origin.base, origin.quant), (preset.name, Some(preset.quant)));
            assert!(origin.fingerprint.is_some() && origin.labelled.is_some());
            let pack = Pack::parse(shipped.name, origin.pack_text.as_ref().unwrap()).unwrap();
            if let Ok(own) = std::fs::read_to_string(shipped.source_folder().join("prompts.toml")) {
                assert_eq!(Pack::parse(shipped.name, &own).unwrap().toml(), pack.toml());
            }
            shipped.methods.iter().for_each(|&method| pack.check_method(method).unwrap());
        }
    }

    #[test]
    fn the_small_one_knows_every_method_that_reads_and_is_the_only_one_embedded() {
        for &method in Method::ALL.iter().filter(|&&it| it != Method::ClosedBook) {
            assert!(Shipped::best(Preset::SMALL, method).unwrap().embedded().is_some());
        }
        assert!(Shipped::best(Preset::LARGE, Method::default()).unwrap().embedded().is_none());
        assert!(Shipped::best(Preset::LARGE, Method::Search).is_none());
    }

    #[test]
    fn every_folder_is_listed_and_whole_and_no_base_has_two() {
        let folders = ALL[0].source_folder().with_file_name("");
        for folder in folders.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let shipped = Shipped::find(folder.file_name().unwrap().to_str().unwrap()).unwrap();
            assert_eq!(ALL.iter().filter(|it| it.base == shipped.base).count(), 1);
            assert!(Retired::find(shipped.name).is_none());
            for file in [WEIGHTS, "README.md", "recipe.toml", "history.json"] {
                let size = folder.join(file).metadata().expect(file).len();
                assert!(size > 0, "{file} in {folder:?} is empty");
            }
        }
    }
}
