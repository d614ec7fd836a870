//! Scripts for the `program` method: Python from GSM8K's sums, TAT-QA's derivations and FinQA's programs.

use hopscotch_agent::metrics::parse_number;
use hopscotch_agent::{Method, with_table};
use hopscotch_data::{Gold, Question, has_words};
use hopscotch_python::Limits;
use hopscotch_selfplay::is_right;

use super::evidence::MOST_ANSWER_WORDS;
use super::script::{Hop, Script};

/// Numbers that a program may use without having read them, besides those up to twelve.
const COMMON: [f64; 11] = [0.25, 0.5, 24.0, 30.0, 52.0, 60.0, 100.0, 365.0, 1e3, 1e6, 1e9];

pub(super) fn script(question: &Question, gold: &Gold) -> Option<Script> {
    let answer = question.golden_answers.first()?;
    let given = gold.program.as_ref().or(gold.steps.last().and_then(|step| step.program.as_ref()));
    let derived = gold.derivation.as_deref().map(arithmetic);
    let is_span = question.document.is_some()
        && question.kind.as_deref().is_some_and(|kind| kind.ends_with("span"))
        && answer.split_whitespace().count() <= MOST_ANSWER_WORDS;
    let candidates = [
        given.map(|program| from_operations(program).unwrap_or(program.replace("; ", "\n"))),
        from_sums(&lines(gold), &question.question),
        is_span.then(|| format!("ans = {answer:?}")),
        derived.as_ref().map(|sum| format!("ans = {sum}")),
        derived.as_ref().map(|sum| format!("ans = ({sum}) * 100")),
    ];
    let document = question.document.as_deref().unwrap_or_default();
    let program = candidates
        .into_iter()
        .flatten()
        .find(|it| gives(&with_table(it, document, &question.question), answer));

    let mut hops: Vec<Hop> =
        gold.steps.iter().map(|step| Hop::unanswered(&step.question)).collect();
    // A report's question is one step. A word problem is several, which only some records give.
    let teaches_plan = !hops.is_empty() || question.document.is_some();
    if hops.is_empty() {
        let asked = question.question.as_str();
        let last = asked.rsplit(". ").next().filter(|_| !teaches_plan);
        hops.push(Hop::unanswered(last.unwrap_or(asked)));
    }
    Some(Script { hops, teaches_plan, program, ..Script::new(Method::Program) })
}

/// A word problem's working in words, without the calculator's `<<2*3=6>>`.
pub(super) fn working(gold: &Gold) -> Option<String> {
    let plain = |line: &&str| {
        let pieces = line.split("<<");
        pieces.map(|piece| piece.split_once(">>").map_or(piece, |(_, rest)| rest)).collect()
    };
    let lines: Vec<String> = lines(gold).iter().map(plain).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// Whether each of a program's numbers, or its one string, is in what the model read.
pub(super) fn is_grounded(source: &str, read: &str) -> bool {
    if let Some(span) = source.strip_prefix("ans = \"") {
        return span.split(", ").all(|piece| has_words(read, piece));
    }
    let known = numbers(&read.replace(',', ""));
    let is_near = |a: f64, b: f64| (a - b).abs() < 1e-9;
    numbers(source).into_iter().all(|number| {
        (number <= 12.0 && number.fract() == 0.0)
            || COMMON.contains(&number)
            || known.iter().any(|&own| is_near(own, number) || is_near(own, number * 100.0))
    })
}

/// Stricter than the reward, which lets a ratio pass for its percentage.
fn gives(source: &str, answer: &str) -> bool {
    let outcome = hopscotch_python::run(source, &Limits::default());
    let value = outcome.ok().and_then(|outcome| outcome.ans).unwrap_or_default();
    match (parse_number(&value), parse_number(answer)) {
        (Some(ours), Some(theirs)) => (ours - theirs).abs() <= 0.01,
        _ => is_right(Method::Program, &value, &[answer.to_owned()]),
    }
}

fn lines(gold: &Gold) -> Vec<&str> {
    match &gold.solution {
        Some(solution) => solution.lines().collect(),
        None => gold.steps.iter().filter_map(|step| step.answer.as_deref()).collect(),
    }
}

/// Runs of letters, digits and points, and between them each other character.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| !c.is_alphanumeric() && c != '.';
    text.split_inclusive(is_mark).flat_map(move |piece| {
        let (word, mark) = piece.split_at(piece.trim_end_matches(is_mark).len());
        [word, mark].into_iter().filter(|piece| !piece.is_empty())
    })
}

fn number(piece: &str) -> Option<f64> {
    piece.trim_end_matches('.').parse().ok().filter(|number: &f64| number.is_finite())
}

fn numbers(text: &str) -> Vec<f64> {
    pieces(text).filter_map(number).collect()
}

/// The results are `x0`, `x1` and so on, as ConvFinQA has them, and the last is `ans`.
fn assign(sums: Vec<String>) -> Option<String> {
    let count = sums.len();
    let line = |(sum, n): (String, usize)| {
        if n + 1 == count { format!("ans = {sum}") } else { format!("x{n} = {sum}") }
    };
    (count > 0).then(|| sums.into_iter().zip(0..).map(line).collect::<Vec<_>>().join("\n"))
}

/// GSM8K's `<<2*3=6>>`, each using the variables of those before it.
fn from_sums(lines: &[&str], question: &str) -> Option<String> {
    let given = numbers(&question.replace(',', ""));
    // Each result, and whether a later sum has used it.
    let mut results: Vec<(f64, bool)> = Vec::new();
    let mut sums = Vec::new();
    for marked in lines.iter().flat_map(|line| line.split("<<").skip(1)) {
        let (sum, result) = marked.split_once(">>")?.0.rsplit_once('=')?;
        let mut written = String::new();
        for piece in pieces(sum.trim_start_matches('+')) {
            // A number that is also the question's means the result only the first time.
            let is_meant = |&(result, used): &(f64, bool)| {
                number(piece) == Some(result) && !(used && given.contains(&result))
            };
            match results.iter().rposition(is_meant) {
                Some(at) => {
                    results[at].1 = true;
                    written += &format!("x{at}");
                }
                None => written += piece,
            }
        }
        results.push((result.trim().parse().ok()?, false));
        sums.push(written.replace(' ', ""));
    }
    // A result that nothing uses means that a step was done in words, and the program skips it.
    let is_connected = results.iter().rev().skip(1).all(|&(_, used)| used);
    assign(sums).filter(|_| is_connected)
}

/// TAT-QA's `($1,200 - 15%) / [2]` as Python.
fn arithmetic(derivation: &str) -> String {
    let bare = derivation.replace("million", "").replace("billion", "").replace("thousand", "");
    bare.replace([',', '$', '%', ' '], "").replace('[', "(").replace(']', ")")
}

/// FinQA's `subtract(5, 3), divide(#0, const_100)`, or a bare number. `None` for anything else.
fn from_operations(program: &str) -> Option<String> {
    let operand = |text: &str| {
        let text = text.trim().trim_start_matches("const_").replace("m1", "-1");
        match (text.strip_prefix('#'), text.strip_suffix('%')) {
            (Some(step), _) => Some(format!("x{}", step.parse::<u32>().ok()?)),
            (_, Some(percent)) => number(percent).map(|_| format!("({percent}/100)")),
            _ => number(&text).map(|_| text.clone()),
        }
    };
    let operation = |call: &str| {
        let Some((name, operands)) = call.trim_start_matches([',', ' ']).split_once('(') else {
            return operand(call);
        };
        let sign = match name {
            "add" => "+",
            "subtract" => "-",
            "multiply" => "*",
            "divide" => "/",
            "exp" => "**",
            "greater" => ">",
            _ => return None,
        };
        let (left, right) = operands.split_once(',')?;
        Some(format!("{}{sign}{}", operand(left)?, operand(right)?))
    };
    assign(program.split_terminator(')').map(operation).collect::<Option<_>>()?)
}
