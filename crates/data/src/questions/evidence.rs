//! What a question is asked about: the paragraphs shipped with it, or its document.

use serde_json::{Map, Value, json};

use super::values::{at, distinct, items, text, texts, texts_at};
use super::{Paragraph, Problem};
use crate::collapsed;

/// Moves the paragraphs out of the metadata, and returns them with the supporting titles.
pub fn take_paragraphs(
    metadata: &mut Map<String, Value>,
    line: usize,
) -> Result<(Vec<Paragraph>, Vec<String>), Problem> {
    let mut titles = texts_at(metadata, "supporting_titles")?;
    titles.extend(metadata.get("s_wiki_title").and_then(text));
    titles.extend(fact_titles(metadata)?);
    // FlashRAG's MuSiQue keeps each supporting paragraph in its hop.
    let hops = metadata.get_mut("question_decomposition").and_then(Value::as_array_mut);
    let take = |hop: &mut Value| hop.as_object_mut()?.remove("support_paragraph");
    let supports: Vec<_> = hops.into_iter().flatten().filter_map(take).collect();
    if supports.iter().any(Value::is_object) {
        titles.extend(supports.iter().filter_map(|paragraph| text(&paragraph["title"])));
        metadata.entry("paragraphs").or_insert(supports.into());
    }
    let mut paragraphs = Vec::new();
    let mut add = |title: &Value, sentences: &Value, supporting: Option<bool>| {
        let title = text(title)?;
        let supporting = supporting.unwrap_or_else(|| titles.contains(&title));
        let text = texts(sentences).filter(|_| !sentences.is_null())?.join(" ").trim().to_owned();
        paragraphs.push(Paragraph { title, text, supporting, line });
        Some(())
    };
    let context = at(metadata, "context");
    let (key, added) = if items(context).iter().any(Value::is_array) {
        ("context", items(context).iter().try_for_each(|pair| add(&pair[0], &pair[1], None)))
    } else if context["title"].is_array() {
        // The hub's copies store a list of titles beside a list of paragraphs.
        let bodies = context.get("sentences").unwrap_or(&context["content"]);
        let mut titles = items(&context["title"]).iter().enumerate();
        ("context", titles.try_for_each(|(index, title)| add(title, &bodies[index], None)))
    } else if context.is_string() && metadata.contains_key("title") {
        ("context", add(at(metadata, "title"), context, Some(true)))
    } else if items(at(metadata, "paragraphs")).iter().any(Value::is_object) {
        let added = items(at(metadata, "paragraphs")).iter().try_for_each(|paragraph| {
            let body = paragraph.get("paragraph_text").unwrap_or(&paragraph["text"]);
            add(&paragraph["title"], body, paragraph["is_supporting"].as_bool())
        });
        ("paragraphs", added)
    } else {
        return Ok((Vec::new(), distinct(titles)));
    };
    added.ok_or_else(|| format!("each paragraph in \"{key}\" must have a title and a text"))?;
    metadata.remove(key);
    titles.extend(paragraphs.iter().filter(|p| p.supporting).map(|p| p.title.clone()));
    Ok((paragraphs, distinct(titles)))
}

/// The titles in `supporting_facts`, which is left as a list of `{title, sent_id}`.
fn fact_titles(metadata: &mut Map<String, Value>) -> Result<Vec<String>, Problem> {
    let Some(facts) = metadata.get_mut("supporting_facts") else { return Ok(Vec::new()) };
    let fact = |title: &Value, sentence: &Value| json!({"title": title, "sent_id": sentence});
    let from_pair = |item: &Value| match item {
        Value::Array(_) => fact(&item[0], &item[1]),
        _ => item.clone(),
    };
    *facts = match &*facts {
        Value::Object(columns) => {
            let titles = items(at(columns, "title")).iter().enumerate();
            titles.map(|(index, title)| fact(title, &at(columns, "sent_id")[index])).collect()
        }
        _ => items(facts).iter().map(from_pair).collect(),
    };
    let titles: Option<_> = items(facts).iter().map(|fact| text(&fact["title"])).collect();
    titles
        .ok_or_else(|| "each of \"supporting_facts\" must be a title and a sentence number".into())
}

/// Text, table and evidence in reading order. A table has a line a row, and ` | ` between cells.
pub fn document(metadata: &Map<String, Value>) -> Result<Option<String>, Problem> {
    let prose = |key| texts_at(metadata, key).map(|lines| lines.join("\n"));
    let mut parts = Vec::new();
    if !at(metadata, "table").is_null() {
        let table = table(at(metadata, "table"))
            .ok_or("\"table\" must be a string, or a list of rows that are lists of strings")?;
        let (before, after) = (prose("pre_text")?, prose("post_text")?);
        let (text, title) = (prose("text")?, prose("table_title")?);
        parts.extend([before, text, title, table, prose("paragraphs")?, after]);
    }
    let plain = ["document", "passage", "context", "evidence"].map(|key| at(metadata, key));
    parts.extend(plain.into_iter().filter(|value| value.is_string()).filter_map(text));
    let sentence =
        |item: &Value| Some(format!("{}: {}", text(&item["title"])?, text(&item["text"])?));
    let evidence: Vec<_> = items(at(metadata, "evidence")).iter().filter_map(sentence).collect();
    parts.push(evidence.join("\n"));
    // FinQA writes a missing part as a lone full stop.
    parts.retain(|part| !matches!(part.as_str(), "" | "."));
    Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
}

fn table(value: &Value) -> Option<String> {
    let Value::Array(rows) = value else { return text(value) };
    let cell = |cell: &Value| match cell {
        Value::Null => Some(String::new()),
        _ => Some(collapsed(&text(cell)?)),
    };
    let row = |row: &Value| {
        Some(row.as_array()?.iter().map(cell).collect::<Option<Vec<_>>>()?.join(" | "))
    };
    Some(rows.iter().map(row).collect::<Option<Vec<_>>>()?.join("\n"))
}

/// ProgramFC's evidence, a `title<tab>sentence` a line, as a list of `{title, text}`.
pub fn tabbed_sentences(evidence: &str) -> Option<Value> {
    let sentence = |line: &str| {
        let (title, sentence) = line.split_once('\t')?;
        Some(json!({"title": title, "text": without_links(sentence)}))
    };
    evidence.lines().filter(|line| !line.trim().is_empty()).map(sentence).collect()
}

/// `[[Target|words]]` becomes `words`.
fn without_links(mut sentence: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = sentence.split_once("[[")
        && let Some((link, after)) = rest.split_once("]]")
    {
        plain.extend([before, link.split_once('|').map_or(link, |(_, words)| words)]);
        sentence = after;
    }
    plain + sentence
}
