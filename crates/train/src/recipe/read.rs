//! From TOML and `--set` to a checked recipe, with errors that name the key.

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::{Draw, Learning, Online, Recipe, StageConfig, Timing};
use crate::stages::{StageKind, WarmUp};
use crate::{Error, Result};

type Read<T> = std::result::Result<T, String>;

impl Recipe {
    /// Reads `toml`, then applies each `KEY=VALUE` of `settings`. A stage's key is `STAGE.KEY`,
    /// and an empty value restores the default. Errors call the file `name`.
    pub fn parse(name: &str, toml: &str, settings: &[impl AsRef<str>]) -> Result<Self> {
        let invalid = |place: &str, problem| Error::Invalid(format!("{place}: {problem}"));
        let mut table: Table = toml.parse().map_err(|error| invalid(name, format!("{error}")))?;
        let mut recipe = read_recipe(&table).map_err(|problem| invalid(name, problem))?;
        for setting in settings.iter().map(AsRef::as_ref) {
            (table, recipe) = apply(&table, &recipe, setting)
                .map_err(|problem| invalid(&format!("--set {setting}"), problem))?;
        }
        recipe.check().map_err(|problem| invalid(name, problem))?;
        Ok(recipe)
    }
}

/// A value needs no quotes or brackets: the first reading that suits its key is taken.
fn apply(table: &Table, recipe: &Recipe, setting: &str) -> Read<(Table, Recipe)> {
    let (key, text) = setting.split_once('=').ok_or("write it as KEY=VALUE")?;
    let mut path: Vec<&str> = key.split('.').map(str::trim).collect();
    if path == ["dev"] && !text.is_empty() && !text.trim_start().starts_with('{') {
        path.push("sets");
    }
    let with = |value: Option<Value>| -> Read<_> {
        let mut table = table.clone();
        match recipe.stages.iter().position(|stage| stage.name == path[0]) {
            Some(stage) => put(&mut table["stage"][stage], &path[1..], value)?,
            None => put_in(&mut table, &path, value).map_err(|problem| hint(problem, recipe))?,
        }
        let changed = read_recipe(&table).map_err(|problem| hint(problem, recipe))?;
        Ok((table, changed))
    };
    if text.is_empty() {
        // Only a key that exists can be restored.
        return match with(Some(Value::Table(Table::new()))) {
            Err(problem) if problem.contains("unknown") => Err(problem),
            _ => with(None),
        };
    }
    let words = Value::String(text.to_owned());
    let list = Value::Array(text.split(',').map(|item| item.trim().into()).collect());
    let whole =
        text.parse::<f64>().ok().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
    let numbers = text.split([',', ':']).map(|item| item.trim().parse().ok().map(Value::Float));
    let others = [
        whole.map(|number| Value::Integer(number as i64)),
        Some(words.clone()),
        Some(list),
        numbers.collect::<Option<_>>().map(Value::Array),
    ];
    with(Some(text.parse().unwrap_or(words))).or_else(|first| {
        others.into_iter().flatten().find_map(|it| with(Some(it)).ok()).ok_or(first)
    })
}

fn hint(problem: String, recipe: &Recipe) -> String {
    let (Some(first), true) = (recipe.stages.first(), problem.starts_with("unknown key")) else {
        return problem;
    };
    let (names, first) = (recipe.stages.iter().map(|stage| &stage.name).join(", "), &first.name);
    format!("{problem}. A stage's key follows its name ({names}), as in {first}.batch")
}

fn put(place: &mut Value, path: &[&str], value: Option<Value>) -> Read<()> {
    let table =
        place.as_table_mut().ok_or("that key has no keys inside it; set the whole of it")?;
    put_in(table, path, value)
}

fn put_in(table: &mut Table, path: &[&str], value: Option<Value>) -> Read<()> {
    match (path, value) {
        ([], _) => return Err("name one of the stage's keys, as in STAGE.batch".into()),
        ([key], Some(value)) => _ = table.insert((*key).to_owned(), value),
        ([key], None) => _ = table.remove(*key),
        ([key, rest @ ..], value) => {
            put(table.entry(*key).or_insert_with(|| Table::new().into()), rest, value)?;
        }
    }
    Ok(())
}

fn read_recipe(table: &Table) -> Read<Recipe> {
    let version = table.get("version").and_then(Value::as_integer);
    if let Some(other) = version.filter(|&version| version != i64::from(Recipe::VERSION)) {
        return Err(format!(
            "the recipe has version {other}, and this Hopscotch reads version {}; update it",
            Recipe::VERSION
        ));
    }
    refuse_unknown(table, keys::<Recipe>())?;
    let mut recipe: Recipe = read_own(table)?;
    let stages = table.get("stage").and_then(Value::as_array);
    let stages =
        stages.ok_or(format!("it has no stage; add [[stage]], with a kind of {}", kinds()))?;
    for (stage, number) in stages.iter().zip(1..) {
        recipe.stages.push(read_stage(stage).map_err(|why| format!("stage {number}: {why}"))?);
    }
    Ok(recipe)
}

fn read_stage(stage: &Value) -> Read<StageConfig> {
    let table = stage.as_table().ok_or("it should be a table, under [[stage]]")?;
    let kind = table.get("kind").and_then(Value::as_str).unwrap_or_default();
    if let Some(warm_up) = table.get("demonstrations").and_then(Value::as_table) {
        refuse_unknown(warm_up, keys::<WarmUp>())?;
    }
    StageKind::read(kind, table).ok_or_else(|| format!("`kind` must be {}", kinds()))?
}

/// A stage whose own keys are those of `T`.
pub(crate) fn stage<T>(table: &Table, kind: fn(T) -> StageKind) -> Read<StageConfig>
where
    T: Default + Serialize + DeserializeOwned,
{
    let blank = kind(T::default());
    let mut known = [keys::<T>(), keys::<Timing>(), vec!["kind".into(), "name".into()]].concat();
    known.extend(blank.info().online.map(|_| keys::<Online>()).unwrap_or_default());
    known.extend(blank.takes_sets().then(keys::<Draw>).unwrap_or_default());
    known.extend(blank.info().trains.map(|_| keys::<Learning>()).unwrap_or_default());
    refuse_unknown(table, known)?;
    let name = table.get("name").unwrap_or(&table["kind"]).as_str();
    Ok(StageConfig {
        name: name.ok_or("`name` should be text")?.to_owned(),
        kind: kind(read_own(table)?), // Other kinds have keys of the same names, such as `temperature`.
        online: if blank.info().online.is_some() { read_own(table)? } else { Online::default() },
        timing: read_own(table)?,
        draw: read_own(table)?,
        learning: read_own(table)?,
    })
}

fn kinds() -> String {
    StageKind::NAMES.join(", ")
}

fn keys<T: Default + Serialize>() -> Vec<String> {
    let defaults = serde_json::to_value(T::default()).unwrap_or_default();
    defaults.as_object().into_iter().flat_map(|keys| keys.keys().cloned()).collect()
}

fn refuse_unknown(table: &Table, mut known: Vec<String>) -> Read<()> {
    known.sort();
    match table.keys().find(|key| !known.contains(key)) {
        Some(key) => Err(format!("unknown key `{key}`; the keys here are {}", known.join(", "))),
        None => Ok(()),
    }
}

/// Reads the keys of `T`. Each is tried alone first, so that an error can name it.
fn read_own<T: DeserializeOwned>(table: &Table) -> Read<T> {
    for (key, value) in table {
        let alone = Table::from_iter([(key.clone(), value.clone())]);
        alone.try_into::<T>().map_err(|error| format!("`{key}`: {}", error.message().trim()))?;
    }
    table.clone().try_into().map_err(|error: toml::de::Error| error.message().to_owned())
}
