//! AceSearcher's document reasoning: split the question, write a Python program, run it, read `ans`.

use std::collections::HashMap;

use hopscotch_data::has_words;
use hopscotch_python::Limits;
use itertools::Itertools;
use serde::Deserialize;

use crate::document::Document;
use crate::episode::Episode;
use crate::findings::find;
use crate::pack::{CallTemplate, Checked, PackSection, require};
use crate::question::{Wanted, wanted, wants_name};
use crate::template::Values;
use crate::words::{Word, words};
use crate::{
    Call, CallKind, Citation, Event, Fault, Finding, Input, Limit, Method, MethodInfo, Passage,
    Result, Scoring, metrics, plan, with_table,
};

pub const INFO: MethodInfo = MethodInfo {
    name: "program",
    label: "From a table",
    description: "It writes a small program over your table. The page runs it.",
    input: Input::Document,
    searches: false,
    plans: true,
    scoring: Scoring::Number,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/program.toml");

/// The document's id as evidence.
const DOCUMENT: &str = "document";
/// The most lines of it that are quoted.
const MOST_CITED: usize = 8;
/// The most decimal places of an answer.
const DECIMALS: usize = 9;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    plan: CallTemplate,
    write: CallTemplate,
    /// In place of `write`, for a question of which or who. A model tends to stop at the figure.
    choose: Option<CallTemplate>,
    /// Whether a program that sets no `ans` is taken to mean the last variable that it sets.
    #[serde(default)]
    last_variable: bool,
    /// Whether a program may read the document's tables as `table`.
    #[serde(default)]
    bind_table: bool,
    /// The most words of the document that are read. Absent: as many as the context holds.
    words: Option<usize>,
}

impl PackSection for Section {
    fn check(&self, _: Method) -> Checked {
        require(self.words != Some(0), "program", "words must be at least 1")?;
        self.plan.check_unextracted("program.plan", &["question"], &["document"])?;
        let check = |key, call: &CallTemplate| {
            call.check_unextracted(key, &["question", "document"], &["plan"])
        };
        self.choose.iter().try_for_each(|it| check("program.choose", it))?;
        check("program.write", &self.write)
    }

    fn plan_call(&self, episode: &mut Episode) -> Option<Call> {
        Some(plan_call(episode, self, &Document::new(episode.document, episode.question)))
    }
}

pub async fn play(episode: &mut Episode<'_>, pack: &Section) -> Result<()> {
    let (question, text) = (episode.question, episode.document);
    let document = Document::new(text, question);

    let call = plan_call(episode, pack, &document);
    episode.show(CallKind::Plan, &pack.plan.reply_start);
    let generation = episode.call(CallKind::Plan, call).await?;
    let written = format!("{}{}", pack.plan.reply_start, generation.text);
    let steps = plan::parse(&written);
    if steps.is_empty() {
        let problem = "The plan has no steps; it is passed on as it was written.";
        episode.malformed(CallKind::Plan, Fault::Missing, problem);
    }
    episode.record(Event::Plan { steps, generation, doubted: None });

    let template = pack.choose.as_ref().filter(|_| wants_name(question)).unwrap_or(&pack.write);
    let write =
        |document: &str| template.call(&values(question, document).text("plan", written.trim()));
    let (read, call) = fit(episode, pack, &document, write);
    let generation = episode.call(CallKind::Program, call).await?;
    let own = source(&format!("{}{}", template.reply_start, generation.text));
    let mut source = if pack.bind_table { with_table(&own, text, question) } else { own.clone() };
    let mut outcome = hopscotch_python::run(&source, &Limits::default());
    if pack.last_variable
        && outcome.as_ref().is_ok_and(|outcome| outcome.ans.is_none())
        && let Some(line) = last_variable(&own).map(|name| format!("ans = {name}"))
    {
        let problem = format!("The program does not set ans; \"{line}\" was added.");
        episode.malformed(CallKind::Program, Fault::Mended, problem);
        source = format!("{source}\n{line}");
        outcome = hopscotch_python::run(&source, &Limits::default());
    }
    let (value, printed, error) = match outcome {
        Ok(outcome) => (outcome.ans, outcome.printed, None),
        Err(error) => (None, String::new(), Some(error.to_string())),
    };
    if let Some(error) = &error {
        episode.malformed(CallKind::Program, Fault::Failed, format!("The program failed: {error}"));
    } else if value.is_none() {
        episode.malformed(CallKind::Program, Fault::Missing, "The program does not set ans.");
    }
    episode.record(Event::Program {
        source: source.clone(),
        value: value.clone(),
        printed,
        error,
        generation,
    });

    let mut text = value.map(without_noise).unwrap_or_default();
    let (mut declined, confidence, generation) = Default::default();
    if wanted(question) == Wanted::YesOrNo && !text.is_empty() {
        match metrics::verdict(&text) {
            Some(holds) => text = metrics::yes_or_no(holds).to_owned(),
            None => {
                let problem = "The question asks for a yes or a no, and the program gives neither.";
                episode.malformed(CallKind::Program, Fault::Form, problem);
                declined = true;
            }
        }
    }
    let findings = if text.is_empty() { Vec::new() } else { vec![find_value(&text, &read)] };
    let citations = if text.is_empty() || declined { Vec::new() } else { cite(episode, &source) };
    episode.record(Event::Answer { text, declined, confidence, citations, findings, generation });
    Ok(())
}

fn values(question: &str, document: &str) -> Values {
    Values::asking(question).text("document", document)
}

fn plan_call(episode: &mut Episode, pack: &Section, document: &Document) -> Call {
    let asked = episode.question;
    let call = |text: &str| pack.plan.call(&values(asked, text));
    if pack.plan.reads("document") { fit(episode, pack, document, call).1 } else { call("") }
}

/// As much of the document as the pack and the context allow, and the call that reads it.
fn fit(
    episode: &mut Episode,
    pack: &Section,
    document: &Document,
    call: impl Fn(&str) -> Call,
) -> (String, Call) {
    let is_short = |text: &str| {
        let mut words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
        pack.words.is_none_or(|most| words.nth(most).is_none())
    };
    let (text, dropped) = document.fit(|text| is_short(text) && episode.window.holds(&call(text)));
    if dropped > 0 {
        let limit = if pack.words.is_some() { "this prompt pack" } else { "the context" };
        episode.notice(Limit::Cut, format!(
            "The document is too long for {limit}; {dropped} of its sentences and rows were left out."
        ));
    }
    let call = call(&text);
    (text, call)
}

/// 57.99999999999999 is 58.0, but for how floats are stored.
fn without_noise(value: String) -> String {
    let is_long = value.split_once('.').is_some_and(|(_, decimals)| decimals.len() > DECIMALS);
    let float = value.parse::<f64>().ok().filter(|_| is_long && !value.contains('e'));
    let rounded = float.and_then(|it| format!("{it:.DECIMALS$}").parse::<f64>().ok());
    rounded.map_or(value, |it| format!("{it:?}"))
}

/// A number that the document lacks is computed, and so is neither found nor missing.
fn find_value(value: &str, document: &str) -> Finding {
    let mut finding = find(value.to_owned(), &[&Passage::new(DOCUMENT, "", document)]);
    let is_computed = value.parse::<f64>().is_ok() || metrics::verdict(value).is_some();
    finding.found = finding.found.filter(|&found| found || !is_computed);
    finding
}

/// For each number that the program uses and the question lacks, the document's line that has it.
/// Of several, those are taken that have most of the program's other words.
fn cite(episode: &Episode, source: &str) -> Vec<Citation> {
    // A comma in a program parts two numbers, and these marks part its names.
    let source = source.replace([',', '_', '[', '"', '\''], " ");
    let is_figure = |word: &Word| word.lower.starts_with(|c: char| c.is_ascii_digit());
    let lines = episode.document.lines().map(str::trim).collect_vec();
    let mut holders: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
    for (at, line) in lines.iter().enumerate() {
        let mut said = words(&line.replace(['|', ';'], " "));
        // In a document, a comma may part two cells or group one number's digits.
        if !line.contains(['|', ';', '\t']) {
            said.extend(words(&line.replace(',', " ")));
        }
        let used = said.into_iter().unique_by(|it| it.lower.clone());
        let used = used.filter(|it| it.is_content() && has_words(&source, &it.lower));
        let (figures, names): (Vec<_>, Vec<_>) = used.partition(is_figure);
        for figure in figures.into_iter().filter(|it| !has_words(episode.question, &it.lower)) {
            holders.entry(figure.lower).or_default().push((at, names.len()));
        }
    }
    let best = holders.into_values().flat_map(|it| it.into_iter().max_set_by_key(|it| it.1));
    let used = best.map(|(at, _)| at).sorted().dedup().map(|at| lines[at]);
    let citation = |line: &str| {
        let (quote, context) = (line.to_owned(), line.to_owned());
        Citation { quote, context, id: DOCUMENT.into(), ..Citation::default() }
    };
    used.take(MOST_CITED).map(citation).collect()
}

/// The name in the last `name = ...` that is not indented.
fn last_variable(source: &str) -> Option<&str> {
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    source.lines().rev().find_map(|line| Some(line.split_once(" = ")?.0).filter(is_name))
}

/// The first fenced block that mentions `ans`, else the first, else the whole reply.
fn source(reply: &str) -> String {
    fn without_language(block: &str) -> &str {
        match block.split_once('\n') {
            Some((line, rest)) if line.trim().chars().all(char::is_alphanumeric) => rest,
            _ => block,
        }
    }
    let blocks = || reply.split("```").skip(1).step_by(2).map(without_language);
    let code = blocks().find(|block| block.contains("ans")).or(blocks().next()).unwrap_or(reply);
    let lines = || code.trim_end().lines().skip_while(|line| line.trim().is_empty());
    let indent = lines().next().map_or("", |line| &line[..line.len() - line.trim_start().len()]);
    lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_noise_of_floats_is_rounded_away() {
        for (value, shown) in [("57.99999999999999", "58.0"), ("0.09999999999999432", "0.1")] {
            assert_eq!(without_noise(value.into()), shown);
        }
        for value in ["58", "007", "12345678901234567", "123456789.125", "1.602176634e-19", "West"]
        {
            assert_eq!(without_noise(value.into()), value);
        }
    }

    #[test]
    fn the_program_is_found_with_or_without_fences() {
        for reply in [
            "x = 1\nans = x",
            " x = 1\nans = x\n",
            "Here:\n```python\nx = 1\nans = x\n```\nDone.",
            "```\n1\n```\n1. So:\n   ```py\n   x = 1\n   ans = x\n   ```",
            "```python\n\nx = 1\nans = x",
        ] {
            assert_eq!(source(reply), "x = 1\nans = x", "{reply}");
        }
    }
}
