//! The ways in which sets write their answers.

use serde_json::{Map, Value, json};

use super::Problem;
use super::values::{at, distinct, items, text, texts, texts_at};

/// In order of precedence. The first that a record has holds its answers.
const KEYS: [&str; 9] = [
    "golden_answers",
    "answers_objects",
    "possible_answers",
    "exe_ans",
    "answers",
    "answer",
    "gold_answers",
    "annotations",
    "label",
];

/// Takes a record's answers out of its fields, and leaves there what else they said.
pub fn take(fields: &mut Map<String, Value>) -> Result<Vec<String>, Problem> {
    let Some(key) = KEYS.into_iter().find(|key| !at(fields, key).is_null()) else {
        return Ok(Vec::new());
    };
    let value = fields.remove(key).unwrap_or_default();
    let answers = match (key, &value) {
        ("label", Value::String(_)) => text(&value).map(|label| vec![label.to_uppercase()]),
        ("annotations", _) => ambigqa(&value).map(|groups| {
            fields
                .insert("type".into(), if groups.len() > 1 { "multiple" } else { "single" }.into());
            grouped(groups, fields)
        }),
        ("possible_answers", Value::String(cell)) => Some(split_cell(cell)),
        ("answer", Value::String(solution)) if solution.contains("\n#### ") => {
            gsm8k(solution, fields)
        }
        (_, Value::Array(list)) if list.iter().any(Value::is_array) => {
            groups(Some(&value)).ok().map(|groups| grouped(groups, fields))
        }
        (_, Value::Array(list)) => {
            list.iter().map(spellings).collect::<Option<Vec<_>>>().map(|lists| lists.concat())
        }
        _ => spellings(&value),
    };
    let mut answers = answers.ok_or_else(|| format!("\"{key}\" must be a list of strings"))?;
    answers.extend(texts_at(fields, "answer_aliases")?);
    fields.remove("answer_aliases");
    if matches!(key, "exe_ans" | "annotations") {
        fields.insert(key.into(), value);
    }
    Ok(answers)
}

/// A list of distinct answers, each a list of aliases.
pub fn groups(value: Option<&Value>) -> Result<Vec<Vec<String>>, Problem> {
    let groups: Option<Vec<_>> = match value {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(Value::Array(groups)) => groups.iter().map(|g| texts(g).map(distinct)).collect(),
        Some(_) => None,
    };
    let groups = groups.ok_or("\"answer_groups\" must be a list of lists of strings")?;
    Ok(groups.into_iter().filter(|group| !group.is_empty()).collect())
}

fn grouped(groups: Vec<Vec<String>>, fields: &mut Map<String, Value>) -> Vec<String> {
    fields.insert("answer_groups".into(), json!(groups));
    groups.concat()
}

/// One answer, bare or in the object of SQuAD, IRCoT or TriviaQA.
fn spellings(answer: &Value) -> Option<Vec<String>> {
    let Value::Object(fields) = answer else { return texts(answer) };
    let keys = ["text", "spans", "number", "Value", "Aliases", "value", "aliases"];
    let lists: Option<Vec<_>> = keys.iter().filter_map(|&key| fields.get(key)).map(texts).collect();
    lists.filter(|lists| !lists.is_empty()).map(|lists| lists.concat())
}

/// The answers of the annotator who found the most. Readings that share an alias are one answer.
fn ambigqa(annotations: &Value) -> Option<Vec<Vec<String>>> {
    let mut best = Vec::new();
    for annotation in annotations.as_array()? {
        let readings = match items(&annotation["qaPairs"]) {
            [] => std::slice::from_ref(annotation),
            pairs => pairs,
        };
        let mut groups: Vec<Vec<String>> = Vec::new();
        for reading in readings {
            let mut aliases = texts(reading.get("answer")?)?;
            let mut place = groups.len();
            while let Some(same) = groups.iter().rposition(|group| overlap(group, &aliases)) {
                aliases.splice(..0, groups.remove(same));
                place = place.min(same);
            }
            groups.insert(place, distinct(aliases));
        }
        if groups.len() > best.len() {
            best = groups;
        }
    }
    Some(best)
}

/// Whether two lists share an alias, as exact match would see it.
fn overlap(first: &[String], second: &[String]) -> bool {
    let words = |alias: &String| -> Vec<String> {
        let bare = alias.to_lowercase().replace(|c: char| c.is_ascii_punctuation(), "");
        let words = bare.split_whitespace().filter(|word| !matches!(*word, "a" | "an" | "the"));
        words.map(str::to_owned).collect()
    };
    let second: Vec<_> = second.iter().map(words).collect();
    first.iter().any(|alias| second.contains(&words(alias)))
}

/// A worked solution, whose steps read `question ** answer` in the socratic files.
fn gsm8k(solution: &str, fields: &mut Map<String, Value>) -> Option<Vec<String>> {
    let (steps, result) = solution.rsplit_once("\n#### ")?;
    let step = |line: &str| {
        let (question, answer) = line.split_once(" ** ")?;
        Some(json!({"question": question, "answer": answer}))
    };
    match steps.lines().map(step).collect::<Option<Vec<_>>>() {
        Some(steps) => fields.insert("decomposition".into(), steps.into()),
        None => fields.insert("solution".into(), steps.into()),
    };
    Some(vec![result.trim().replace(',', "")])
}

/// The accepted answers in one cell of a sheet.
///
/// A bar or a JSON list can only mean alternatives. The other marks may be part of one answer, so
/// the whole cell stays accepted too.
pub fn split_cell(cell: &str) -> Vec<String> {
    if let Some(list) = list_in_cell(cell) {
        return list;
    }
    let mut answers = Vec::new();
    for whole in cell.split('|').map(str::trim) {
        let mut marked = whole.replace(" OR ", "\n").replace(';', "\n");
        for note in ["(also accept", "(Also accept", "(accept", "(Accept", "(or"] {
            if let Some((main, rest)) = marked.strip_suffix(')').and_then(|m| m.split_once(note))
                && rest.starts_with([' ', ':'])
            {
                marked = format!("{main}\n{}", &rest[1..]);
            }
        }
        // Between numbers, a slash is a fraction.
        if marked.contains(char::is_alphabetic) {
            marked = marked.replace(" / ", "\n");
        }
        answers.extend(marked.lines().chain([whole]).map(|answer| answer.trim().to_owned()));
    }
    distinct(answers)
}

/// A list of strings as JSON or pandas writes it. `[0, 1]` is more likely an interval.
fn list_in_cell(cell: &str) -> Option<Vec<String>> {
    if let Ok(list) = serde_json::from_str::<Vec<String>>(cell) {
        return Some(list);
    }
    let mut rest = cell.strip_prefix('[')?.strip_suffix(']')?.trim();
    let mut list = Vec::new();
    while !rest.is_empty() {
        let quote = rest.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
        let (item, after) = rest[1..].split_once(quote)?;
        list.push(item.to_owned());
        rest = after.trim_start_matches([',', ' ', '\n']);
    }
    Some(list)
}
