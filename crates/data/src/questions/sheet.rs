//! A spreadsheet of questions and answers: a workbook's sheet, CSV or TSV.

use serde_json::Map;

use super::Question;
use super::answers::split_cell;
use super::columns::{Field, fields, ordinal};
use crate::table::{Cells, Row, Table, find_table};
use crate::{Error, Place, Result};

pub fn read(name: &str, cells: Cells) -> Result<Vec<Question>> {
    questions(name, &find(name, cells)?)
}

/// The questions of every sheet that has them under a header. Other sheets hold notes or marks.
pub fn read_all(name: &str, sheets: &[crate::Sheet]) -> Result<Vec<Question>> {
    let (mut found, mut first_error) = (Vec::new(), None);
    for sheet in sheets.iter().filter(|sheet| !sheet.rows.is_empty()) {
        let name = Place::Sheet(sheet.name.clone()).in_file(name);
        match find(&name, Cells::Rows(&sheet.rows)) {
            Ok(table) => found.push(questions(&name, &table)?),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    // A pupil's copy lacks the answers that the teacher's sheet has.
    let is_answered = |all: &Vec<Question>| all.iter().any(|it| !it.golden_answers.is_empty());
    if found.iter().any(is_answered) {
        found.retain(is_answered);
    }
    first_error.filter(|_| found.is_empty()).map_or(Ok(found.concat()), Err)
}

fn questions(name: &str, table: &Table) -> Result<Vec<Question>> {
    let sheet = Sheet::new(table);
    let mut questions = Vec::new();
    for row in &table.rows {
        let record = sheet.record(row);
        // A row that is only numbered, or only names a section.
        if record.question.is_empty() && record.golden_answers.is_empty() {
            continue;
        }
        let question = record.complete(row.line);
        questions.push(question.map_err(|problem| Error::line(name, row.line, problem))?);
    }
    Ok(questions)
}

/// Looks for the likeliest kind of header first, because a title can read "Questions" too.
fn find(name: &str, cells: Cells) -> Result<Table> {
    let has_question = |cells: &[String]| fields(cells).contains(&Field::Question);
    let has_answer = |cells: &[String]| {
        fields(cells).iter().any(|field| matches!(field, Field::Answer | Field::NumberedAnswer(_)))
    };
    if let Some(table) = find_table(name, cells, &|row| has_question(row) && has_answer(row))? {
        return Ok(table);
    }
    if let Some(table) = find_table(name, cells, &has_question)? {
        let Some(unknown) = unknown_column(&table) else { return Ok(table) };
        let problem =
            format!("no column is named \"Answer\"; rename column {}, if that is it", unknown + 1);
        return Err(Error::line(name, table.line, problem));
    }
    let is_pair = |cells: &[String]| matches!(cells, [question, _] if question.ends_with('?'));
    // Only from the first row: a row above might be a question without its question mark.
    if let Some(mut table) = find_table(name, cells, &is_pair)?.filter(|it| it.above.is_empty()) {
        let cells = std::mem::replace(&mut table.header, vec!["question".into(), "answer".into()]);
        table.rows.insert(0, Row { line: table.line, cells, is_after_gap: false });
        return Ok(table);
    }
    let first_line = match cells {
        Cells::Text(text) => text.lines().take_while(|line| line.trim().is_empty()).count() + 1,
        Cells::Rows(rows) => rows.first().map_or(1, |row| row.line),
    };
    let problem = "this is neither JSON nor a table with a header; add a first row that names the \
                   columns \"Question\" and \"Answer\"";
    Err(Error::line(name, first_line, problem))
}

/// A column with text that may be the answers under a name that we do not know.
fn unknown_column(table: &Table) -> Option<usize> {
    let is_used = |column: usize| table.rows.iter().any(|row| !row.cells[column].is_empty());
    let mut fields = fields(&table.header).into_iter().enumerate();
    fields.position(|(column, field)| {
        matches!(field, Field::Other | Field::Unnamed) && is_used(column)
    })
}

struct Sheet<'a> {
    header: &'a [String],
    fields: Vec<Field>,
    /// Whether the answers are the letters or numbers of choices.
    is_keyed: bool,
}

impl<'a> Sheet<'a> {
    fn new(table: &'a Table) -> Self {
        let mut fields = fields(&table.header);
        // Of "Q" and "Question text", the one with less in it numbers the questions.
        let length = |&column: &usize| -> usize {
            table.rows.iter().map(|row| row.cells[column].len()).sum()
        };
        let asking = (0..fields.len()).filter(|&column| fields[column] == Field::Question);
        let question = asking.max_by_key(length);
        let is_key = |column: &usize| {
            let heading = table.header[*column].to_lowercase();
            fields[*column] == Field::Answer
                && ["correct", "right", "key"].iter().any(|word| heading.contains(word))
        };
        let has_key = (0..fields.len()).any(|column| is_key(&column));
        let has_choices = has_key && fields.contains(&Field::NumberedAnswer(1));
        for column in 0..fields.len() {
            fields[column] = match fields[column] {
                Field::Question if Some(column) != question => Field::Other,
                Field::NumberedAnswer(number) if has_choices => Field::Choice(number),
                Field::NumberedAnswer(_) => Field::Answer,
                // A heading merged over several columns is saved in the first of them.
                Field::Unnamed if column > 0 && fields[column - 1] == Field::Answer => {
                    Field::Answer
                }
                field => field,
            };
        }
        let mut sheet = Self { header: &table.header, fields, is_keyed: false };
        // Decided for the whole sheet, because "2" can be a choice's number or its text.
        let is_keyed =
            |row| sheet.cells(row, Field::Answer).all(|key| sheet.chosen(row, key).is_some());
        sheet.is_keyed = table.rows.iter().all(is_keyed);
        sheet
    }

    /// The row's cells with this field, unless empty.
    fn cells(&self, row: &'a Row, field: Field) -> impl Iterator<Item = &'a str> {
        let cells = row.cells.iter().zip(&self.fields);
        cells.filter(move |(cell, own)| **own == field && !cell.is_empty()).map(|(c, _)| c.as_str())
    }

    /// The choices that a key such as "B" or "1, 3" names.
    fn chosen(&self, row: &'a Row, key: &str) -> Option<Vec<String>> {
        let choice = |label: &str| self.cells(row, Field::Choice(ordinal(label.trim())?)).next();
        key.split([',', ';']).map(|label| choice(label).map(str::to_owned)).collect()
    }

    fn record(&self, row: &'a Row) -> Question {
        let first = |field| self.cells(row, field).next().unwrap_or_default().to_owned();
        let answers = self.cells(row, Field::Answer).flat_map(|cell| {
            self.chosen(row, cell).filter(|_| self.is_keyed).unwrap_or_else(|| split_cell(cell))
        });
        let mut metadata = Map::new();
        for ((heading, field), cell) in self.header.iter().zip(&self.fields).zip(&row.cells) {
            let list = || cell.split(['|', ';']).map(str::trim).collect();
            let (key, value) = match field {
                _ if cell.is_empty() => continue,
                Field::Kind => ("type", cell.as_str().into()),
                Field::Document => ("document", cell.as_str().into()),
                Field::SupportingIds => ("supporting_ids", list()),
                Field::SupportingTitles => ("supporting_titles", list()),
                // Apart from the keys that mean something, which a heading could happen to match.
                Field::Other | Field::Choice(_) => {
                    let columns = metadata.entry("columns").or_insert(Map::new().into());
                    columns[heading.to_lowercase()] = cell.as_str().into();
                    continue;
                }
                _ => continue,
            };
            metadata.entry(key).or_insert(value);
        }
        let (id, question) = (first(Field::Id), first(Field::Question));
        Question { id, question, golden_answers: answers.collect(), metadata, ..Default::default() }
    }
}
