//! The JSON layouts of question sets, told apart by their keys.

use serde_json::{Map, Value, json};

use super::values::{at, items, text, texts};
use super::{Problem, Question, answers, evidence};
use crate::Result;
use crate::json::{self, Node};

pub const EXAMPLE: &str =
    r#"{"id": "1", "question": "Who directed Jaws?", "golden_answers": ["Steven Spielberg"]}"#;

const QUESTION_KEYS: [&str; 4] = ["question", "question_text", "claim", "query"];
const ID_KEYS: [&str; 6] = ["id", "_id", "uid", "qid", "question_id", "questionid"];
/// A set's own key, and the common one.
const RENAMED: [(&str, &str); 6] = [
    ("question_decomposition", "decomposition"),
    ("answer_type", "type"),
    ("challenge", "type"),
    ("num_hops", "hops"),
    ("hpqa_id", "hotpotqa_id"),
    ("filename", "doc_id"),
];
/// Bulky output of the authors' own retrievers, and second copies of tables.
const DROPPED: [&str; 10] = [
    "searchresults",
    "entitypages",
    "table_ori",
    "table_for_pd",
    "table_retrieved",
    "table_retrieved_all",
    "text_retrieved",
    "text_retrieved_all",
    "model_input",
    "tfidftopn",
];

type Fields = Map<String, Value>;

pub fn read(name: &str, text: &str) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    for value in json::values(name, text)? {
        for node in value.items()?.unwrap_or_else(|| vec![value]) {
            visit(node, &mut questions)?;
        }
    }
    Ok(questions)
}

/// Reads a record, which is one question or holds many.
fn visit(node: Node, questions: &mut Vec<Question>) -> Result<()> {
    let record = fields(node)?;
    let is_question = QUESTION_KEYS.iter().any(|&key| record.contains_key(key));
    let holds = |key| !is_question && items(at(&record, key)).iter().any(Value::is_object);
    if holds("questions") && at(&record, "table").is_object() {
        tatqa(node, &record, questions)
    } else if let Some(key) = ["data", "questions"].into_iter().find(|key| holds(key)) {
        drop(record);
        node.list(key)?.into_iter().try_for_each(|item| visit(item, questions))
    } else if items(at(&record, "paragraphs")).iter().any(|item| item.get("qas").is_some()) {
        squad(node, &record, questions)
    } else if !is_question && is_keyed_by_id(&record) {
        for (id, item) in node.members()? {
            let mut record = fields(item)?;
            record.entry("id").or_insert(id.into());
            questions.push(question(item, record)?);
        }
        Ok(())
    } else {
        questions.push(question(node, record)?);
        Ok(())
    }
}

/// TabMWP is one object, from each id to its question.
fn is_keyed_by_id(record: &Fields) -> bool {
    record.values().all(Value::is_object)
        && record.iter().any(|(key, item)| key != "qa" && item.get("question").is_some())
}

/// An object, with its keys in lower case.
fn fields(node: Node) -> Result<Fields> {
    match node.parse()? {
        Value::Object(fields) => {
            Ok(fields.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect())
        }
        _ => Err(node.error(format!("this is not a record; each must be like {EXAMPLE}"))),
    }
}

fn question(node: Node, fields: Fields) -> Result<Question> {
    record(fields).and_then(|it| it.complete(node.line)).map_err(|problem| node.error(problem))
}

/// An article, whose paragraphs each have questions.
fn squad(node: Node, article: &Fields, questions: &mut Vec<Question>) -> Result<()> {
    let title = text(at(article, "title")).unwrap_or_default().replace('_', " ");
    for paragraph in node.list("paragraphs")? {
        let Some(context @ Value::String(_)) = fields(paragraph)?.remove("context") else {
            return Err(paragraph.error("this paragraph has no \"context\" string; add its text"));
        };
        for item in paragraph.list("qas")? {
            let mut record = fields(item)?;
            record.insert("title".into(), title.as_str().into());
            record.insert("context".into(), context.clone());
            let mut question = question(item, record)?;
            question.paragraphs.iter_mut().for_each(|own| own.line = paragraph.line);
            questions.push(question);
        }
    }
    Ok(())
}

/// A table with its paragraphs, and questions about both.
fn tatqa(node: Node, document: &Fields, questions: &mut Vec<Question>) -> Result<()> {
    let table = at(document, "table");
    let mut paragraphs = Vec::new();
    if document.contains_key("paragraphs") {
        for item in node.list("paragraphs")? {
            let missing = || item.error("this paragraph has no \"text\" string; add its text");
            paragraphs.push(text(at(&fields(item)?, "text")).ok_or_else(missing)?);
        }
    }
    for item in node.list("questions")? {
        let mut record = fields(item)?;
        // Several spans are the parts of one answer, not alternatives.
        let spans = texts(at(&record, "answer"))
            .ok_or_else(|| item.error("\"answer\" must be a number or a list of strings"))?;
        record.insert("golden_answers".into(), spans.join(", ").into());
        record.insert("doc_id".into(), table["uid"].clone());
        record.insert("table".into(), table["table"].clone());
        record.insert("paragraphs".into(), paragraphs.clone().into());
        questions.push(question(item, record)?);
    }
    Ok(())
}

/// One question in any flat layout. What is not its id, text or answers becomes metadata.
fn record(mut fields: Fields) -> std::result::Result<Question, Problem> {
    let own_metadata = match fields.remove("metadata") {
        None | Some(Value::Null) => Map::new(),
        Some(Value::Object(metadata)) => metadata,
        Some(_) => return Err("\"metadata\" must be an object".into()),
    };
    conversation(&mut fields);
    finqa(&mut fields);
    let mut take = |keys: &[&str]| keys.iter().find_map(|&key| fields.remove(key));
    let id = take(&ID_KEYS).as_ref().and_then(text).unwrap_or_default();
    let Some(Value::String(question)) = take(&QUESTION_KEYS) else {
        return Err(format!("there is no \"question\" string; each record must be like {EXAMPLE}"));
    };
    let golden_answers = answers::take(&mut fields)?;
    if let Some(list) = at(&fields, "evidence").as_str().and_then(evidence::tabbed_sentences) {
        fields.insert("evidence".into(), list);
    }
    // MuSiQue's ids begin with the question's shape, such as `3hop1__`.
    if let Some((shape, _)) = id.split_once("__")
        && fields.contains_key("question_decomposition")
    {
        fields.entry("type").or_insert(shape.into());
    }
    fields.retain(|key, _| !DROPPED.contains(&key.as_str()));
    for (own, common) in RENAMED {
        if let Some(value) = fields.remove(own) {
            fields.entry(common).or_insert(value);
        }
    }
    fields.extend(own_metadata);
    Ok(Question { id, question, golden_answers, metadata: fields, ..Question::default() })
}

/// FinQA keeps the question under `qa`, where `answer` is rounded and `exe_ans` is exact.
fn finqa(fields: &mut Fields) {
    if let Some(Value::Object(mut qa)) = fields.remove("qa") {
        if qa.contains_key("exe_ans")
            && let Some(written) = qa.remove("answer")
        {
            qa.insert("written_answer".into(), written);
        }
        fields.extend(qa);
    }
}

/// ConvFinQA's turns are asked as one question, whose answer is the last turn's.
fn conversation(fields: &mut Fields) {
    let official = at(fields, "annotation");
    let is_official = official.get("dialogue_break").is_some();
    let (turns, programs) = match is_official {
        true => (&official["dialogue_break"], &official["turn_program"]),
        false => (at(fields, "questions"), at(fields, "programs")),
    };
    let Some(turns) = texts(turns).filter(|turns| !turns.is_empty()) else { return };
    let step = |(index, turn)| json!({"question": turn, "program": programs[index]});
    let steps: Value = turns.iter().enumerate().map(step).collect();
    if let Some(result) = items(&official["exe_ans_list"]).last().cloned() {
        fields.insert("exe_ans".into(), result);
    }
    // `qa` is the FinQA question that the conversation was written from.
    for key in ["annotation", "questions", "programs", "qa", "qa_0", "qa_1"] {
        fields.remove(key);
    }
    fields.entry("question").or_insert(turns.join(" ").into());
    fields.insert("decomposition".into(), steps);
}
