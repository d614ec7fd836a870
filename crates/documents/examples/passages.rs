//! Prints the passages of some files and folders as JSON lines, and any warnings on stderr.

#[cfg(not(target_arch = "wasm32"))]
fn main() -> Result<(), String> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let read = hopscotch_documents::Files::find(&paths).and_then(|files| files.read());
    let corpus = read.map_err(|error| error.to_string())?;
    corpus.warnings().iter().for_each(|warning| eprintln!("{warning}"));
    corpus.into_passages().iter().for_each(|passage| println!("{}", serde_json::json!(passage)));
    Ok(())
}

#[cfg(target_arch = "wasm32")]
fn main() {}
