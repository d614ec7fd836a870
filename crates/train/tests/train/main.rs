//! Recipes and whole runs, on the tiny models.

mod faults;
mod learning;
mod memory;
mod recipes;

use std::path::Path;

use hopscotch_model::Checkpoint;

fn checkpoint(family: &str) -> Checkpoint {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
    pollster::block_on(Checkpoint::open_path(&fixtures.join(family))).unwrap()
}
