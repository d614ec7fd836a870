//! A spreadsheet of questions and answers, saved as CSV or TSV.

use serde_json::Map;

use super::answers::split_cell;
use super::columns::{Role, ordinal, roles};
use super::{Question, Record};
use crate::table::{Row, Table, find_table};
use crate::{Error, Result};

pub fn read(name: &str, text: &str) -> Result<Vec<Question>> {
    let table = find(name, text)?;
    let sheet = Sheet::new(&table);
    let mut questions = Vec::new();
    for row in &table.rows {
        let record = sheet.record(row);
        // A row that is only numbered, or only names a section.
        if record.question.is_empty() && record.answers.is_empty() {
            continue;
        }
        let question = record.into_question(row.line);
        questions.push(question.map_err(|problem| Error::line(name, row.line, problem))?);
    }
    let is_answered = |question: &Question| !question.golden_answers.is_empty();
    match questions.iter().find(|question| !is_answered(question)) {
        Some(gap) if questions.iter().any(is_answered) => Err(Error::line(
            name,
            gap.line,
            "this question has no answer; add one, or remove the row",
        )),
        _ => Ok(questions),
    }
}

/// Looks for the likeliest kind of header first, because a title can read "Questions" too.
fn find(name: &str, text: &str) -> Result<Table> {
    let has_question = |cells: &[String]| roles(cells).contains(&Role::Question);
    let has_answer = |cells: &[String]| {
        roles(cells).iter().any(|role| matches!(role, Role::Answer | Role::NumberedAnswer(_)))
    };
    if let Some(table) = find_table(name, text, |row| has_question(row) && has_answer(row))? {
        return Ok(table);
    }
    if let Some(table) = find_table(name, text, has_question)? {
        let Some(unknown) = unknown_column(&table) else { return Ok(table) };
        let problem =
            format!("no column is named \"Answer\"; rename column {}, if that is it", unknown + 1);
        return Err(Error::line(name, table.line, problem));
    }
    let is_pair = |cells: &[String]| matches!(cells, [question, _] if question.ends_with('?'));
    // Only from the first row: a row above might be a question without its question mark.
    let first_line = text.lines().take_while(|line| line.trim().is_empty()).count() + 1;
    if let Some(mut table) = find_table(name, text, is_pair)?.filter(|t| t.line == first_line) {
        let cells = std::mem::replace(&mut table.header, vec!["question".into(), "answer".into()]);
        table.rows.insert(0, Row { line: table.line, cells });
        return Ok(table);
    }
    let problem = "this is neither JSON nor a table with a header; add a first row that names the \
                   columns \"Question\" and \"Answer\"";
    Err(Error::line(name, first_line, problem))
}

/// A column with text that may be the answers under a name that we do not know.
fn unknown_column(table: &Table) -> Option<usize> {
    let is_used = |column: usize| table.rows.iter().any(|row| !row.cells[column].is_empty());
    let mut roles = roles(&table.header).into_iter().enumerate();
    roles.position(|(column, role)| matches!(role, Role::Other | Role::Unnamed) && is_used(column))
}

struct Sheet<'a> {
    header: &'a [String],
    roles: Vec<Role>,
    /// Whether the answers are the letters or numbers of choices.
    is_keyed: bool,
}

impl<'a> Sheet<'a> {
    fn new(table: &'a Table) -> Self {
        let mut roles = roles(&table.header);
        // Of "Q" and "Question text", the one with less in it numbers the questions.
        let length = |&column: &usize| -> usize {
            table.rows.iter().map(|row| row.cells[column].len()).sum()
        };
        let asking = (0..roles.len()).filter(|&column| roles[column] == Role::Question);
        let question = asking.max_by_key(length);
        let is_key = |column: &usize| {
            let heading = table.header[*column].to_lowercase();
            roles[*column] == Role::Answer
                && ["correct", "right", "key"].iter().any(|word| heading.contains(word))
        };
        let has_key = (0..roles.len()).any(|column| is_key(&column));
        let has_choices = has_key && roles.contains(&Role::NumberedAnswer(1));
        for column in 0..roles.len() {
            roles[column] = match roles[column] {
                Role::Question if Some(column) != question => Role::Other,
                Role::NumberedAnswer(number) if has_choices => Role::Choice(number),
                Role::NumberedAnswer(_) => Role::Answer,
                // A heading merged over several columns is saved in the first of them.
                Role::Unnamed if column > 0 && roles[column - 1] == Role::Answer => Role::Answer,
                role => role,
            };
        }
        let mut sheet = Self { header: &table.header, roles, is_keyed: false };
        // Decided for the whole sheet, because "2" can be a choice's number or its text.
        sheet.is_keyed = table
            .rows
            .iter()
            .all(|row| sheet.cells(row, Role::Answer).all(|key| sheet.chosen(row, key).is_some()));
        sheet
    }

    /// The row's cells with this role, unless empty.
    fn cells(&self, row: &'a Row, role: Role) -> impl Iterator<Item = &'a str> {
        let cells = row.cells.iter().zip(&self.roles);
        cells.filter(move |(cell, own)| **own == role && !cell.is_empty()).map(|(c, _)| c.as_str())
    }

    /// The choices that a key such as "B" or "1, 3" names.
    fn chosen(&self, row: &'a Row, key: &str) -> Option<Vec<String>> {
        let choice = |label: &str| self.cells(row, Role::Choice(ordinal(label.trim())?)).next();
        key.split([',', ';']).map(|label| choice(label).map(str::to_owned)).collect()
    }

    fn record(&self, row: &'a Row) -> Record {
        let first = |role| self.cells(row, role).next().unwrap_or_default().to_owned();
        let answers = self.cells(row, Role::Answer).flat_map(|cell| {
            self.chosen(row, cell).filter(|_| self.is_keyed).unwrap_or_else(|| split_cell(cell))
        });
        let mut metadata = Map::new();
        for ((heading, role), cell) in self.header.iter().zip(&self.roles).zip(&row.cells) {
            let list = || cell.split(['|', ';']).map(str::trim).collect();
            let (key, value) = match role {
                _ if cell.is_empty() => continue,
                Role::Kind => ("type", cell.as_str().into()),
                Role::Document => ("document", cell.as_str().into()),
                Role::SupportingIds => ("supporting_ids", list()),
                Role::SupportingTitles => ("supporting_titles", list()),
                // Apart from the keys that mean something, which a heading could happen to match.
                Role::Other | Role::Choice(_) => {
                    let columns = metadata.entry("columns").or_insert(Map::new().into());
                    columns[heading.to_lowercase()] = cell.as_str().into();
                    continue;
                }
                _ => continue,
            };
            metadata.entry(key).or_insert(value);
        }
        let (id, question) = (first(Role::Id), first(Role::Question));
        Record { id, question, answers: answers.collect(), metadata }
    }
}
