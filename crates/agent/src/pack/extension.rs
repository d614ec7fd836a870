//! A pack that `extends` a built-in one, and holds only what differs.

use itertools::Itertools;
use toml::{Table, Value};

use super::{Pack, PackFile};

/// The text of the whole pack. An adapter or a run keeps that, so no later release changes it.
pub(super) fn whole(base: &str, own: &str) -> Result<String, String> {
    let base = Pack::built_in(base).ok_or_else(|| {
        let names = Pack::built_in_names().join(", ");
        format!("it extends \"{base}\", and the built-in packs are {names}")
    })?;
    let malformed = |error: toml::de::Error| error.to_string().trim_end().replace('\n', " ");
    let mut whole: Table = base.toml().parse().map_err(malformed)?;
    whole.remove("name");
    overlay(&mut whole, own.parse().map_err(malformed)?);
    whole.remove("extends");
    // Here a fault is told by its key. In the text, it would be by a line that the user never saw.
    whole.clone().try_into::<PackFile>().map_err(malformed)?;
    Ok(whole.to_string())
}

fn overlay(whole: &mut Table, own: Table) {
    for (key, value) in own {
        match (whole.get_mut(&key), value) {
            // The keys of `pool` are alternatives.
            (Some(Value::Table(whole)), Value::Table(own)) if key != "pool" => overlay(whole, own),
            (_, value) => drop(whole.insert(key, value)),
        }
    }
}
