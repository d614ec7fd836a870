//! Choosing among a repository's GGUF files.

use anyhow::{Result, bail};

/// Tried in order when the user names no file.
const PREFERRED: [&str; 3] = ["q4_k_m", "q4_0", "q8_0"];

/// The file that `wanted`, a file name or a quantisation, picks out of `names`.
pub fn choose<'a>(names: &'a [String], wanted: Option<&str>) -> Result<&'a str> {
    let mut files: Vec<&str> = names.iter().map(String::as_str).filter(|n| is_gguf(n)).collect();
    files.sort_unstable();
    if files.is_empty() {
        bail!("it has neither safetensors weights with a config.json nor a GGUF file");
    }
    let matching = |wanted: &str| -> Vec<&'a str> {
        let named = |file: &str| file.eq_ignore_ascii_case(wanted) || has_quant(file, wanted);
        files.iter().copied().filter(|file| named(file)).collect()
    };
    let candidates = match wanted {
        Some(wanted) => matching(wanted),
        None => {
            PREFERRED.into_iter().map(matching).find(|m| !m.is_empty()).unwrap_or(files.clone())
        }
    };
    let whole: Vec<&str> = candidates.iter().copied().filter(|f| split_stem(f).is_none()).collect();
    match (whole.as_slice(), candidates.first()) {
        ([file], _) => Ok(file),
        ([], Some(part)) => bail!(
            "{part} is one part of a split GGUF, which cannot be read; choose another, or merge \
             the parts with llama-gguf-split"
        ),
        ([], None) => bail!(
            "it has no GGUF file for \"{}\"; after the colon, name one of: {}",
            wanted.unwrap_or_default(),
            files.join(", ")
        ),
        _ => bail!("it has several GGUF files; add a colon and one of: {}", whole.join(", ")),
    }
}

pub fn is_gguf(name: &str) -> bool {
    name.to_lowercase().ends_with(".gguf")
}

/// Whether the name ends in the quantisation, as `model-Q4_0.gguf` does and `Q4_0_4_4` does not.
fn has_quant(file: &str, quant: &str) -> bool {
    let stem = split_stem(file).unwrap_or(stem(file)).to_lowercase().replace("fp16", "f16");
    stem.strip_suffix(&quant.to_lowercase().replace("fp16", "f16"))
        .is_some_and(|rest| rest.is_empty() || rest.ends_with(['-', '.', '_', '/']))
}

fn stem(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

/// What comes before `-00001-of-00003`, if the file is a part.
fn split_stem(file: &str) -> Option<&str> {
    let (rest, parts) = stem(file).rsplit_once("-of-")?;
    let (stem, part) = rest.rsplit_once('-')?;
    (part.parse::<u32>().is_ok() && parts.parse::<u32>().is_ok()).then_some(stem)
}
