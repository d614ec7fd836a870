//! Small tables of made-up figures, each with a question and the program that answers it.

use fastrand::Rng;
use hopscotch_agent::with_table;
use hopscotch_data::Question;
use hopscotch_python::Limits;
use hopscotch_selfplay::chain_question;

use super::slots::{fill, pick, two_places, with_words};
use crate::english::capitalised;
use crate::questions::lexicon::MONTHS;

const MEASURES: &str = "revenue,sales,costs,profit,net income,gross profit,operating expenses,\
    total assets,cash,interest expense,inventory,wages,rent,taxes,dividends,deferred revenue,\
    accounts receivable,research and development,goodwill,exports,imports,orders,returns,members,\
    students,teachers,passengers,flights,goals,points,wins,rainfall,hours worked,books borrowed,\
    downloads,users,calls,complaints,births,population,price,weight,distance,apples,eggs,cars sold,\
    rooms booked,donations,budget,spending,savings,staff,patients,units made,score,votes";
const LABELS: &[(&str, &str)] = &[
    ("Region", "North,South,East,West,Central"),
    ("Quarter", "Q1,Q2,Q3,Q4"),
    ("Day", "Monday,Tuesday,Wednesday,Thursday,Friday"),
    ("Name", "Ann,Bilal,Carmen,Dev,Elif,Femi,Greta,Hiro,Ines,Jon"),
    ("City", "Leeds,Lyon,Porto,Osaka,Denver,Perth,Accra,Quito,Graz"),
    ("Product", "Tea,Coffee,Juice,Bread,Soup,Chairs,Lamps,Bikes"),
    ("Site", "New Quay,Upper Mill,Head Office,St Anne,Long Acre,Shop 2"),
];

/// A formula, and ways to ask for it. `M` and `N` are measures, and `A` and `B` are keys: in a
/// formula `MA` is one cell, and `M*` and `A*` are a whole row or column.
#[rustfmt::skip]
const QUESTIONS: &[(&str, &[&str])] = &[
    ("MA", &["What {was,is,were} the M {in,for,of} A?", "How {many,much} M were {there,recorded,counted,made} in A?", "How many M did A {have,get,report}?"]),
    ("MB - MA", &[
        "What {was,is} the {change,increase} in M from A to B?", "What {was,is} the change in M between A and B?",
        "{By how,How} {much,many} did M {grow,rise,change,increase} from A to B?", "What {was,is} the change in M in B from A?",
        "What is the increase / (decrease) in M from A to B?", "How {much less,many fewer} M was there in A than in B?",
    ]),
    ("MA - MB", &[
        "How {many,much} more M did A {have,get,make} than B?", "By how {much,many} did M {fall,drop,decrease} {from/to,between/and} A {from/to,between/and:1} B?",
        "What is the difference in M between A and B?", "How much {higher,larger} was M {in,for} A than {in,for} B?",
    ]),
    ("( MB - MA ) / MA * 100", &[
        "What {was,is} the {percentage,percentage,%} {change,increase,growth} {in,of} M from A to B?", "What {was,is} the percentage change in M between A and B?",
        "By what {percentage,percent} did M {grow,rise,change,increase} {from/to,between/and} A {from/to,between/and:1} B?",
        "What {was,is} the percentage change in M in B from A?", "What was the growth rate of M from A to B?",
    ]),
    ("MA + MB", &["What {was,is} the {total,combined,sum of} M {in,for,of} A and B?", "How many M were there in A and B {together,combined}?", "{Add,Add up,Sum} the M of A and B"]),
    ("( MA + MB ) / 2", &["What {was,is} the {average,mean} M {in,for,over} A and B?"]),
    ("MA / MB", &["What is the ratio of M {in,of} A to M {in,of} B?", "How many times larger was M {in,for} A than {in,for} B?"]),
    ("MA - NA", &["What {was,is} the difference between M and N {in,for} A?", "How {many,much} more M than N were there {in,for} A?", "What {was,is} M minus N {in,for} A?"]),
    ("MA + NA", &["What {was,is} the {sum,total} of M and N {in,for} A?", "What were M and N {together,combined} {in,for} A?"]),
    ("MA / NA", &["What {was,is} the ratio of M to N {in,for} A?", "{What was the,How many} M per N {were there in,for,in} A?"]),
    ("MA / NA * 100", &["What {was,is} M as a percentage of N {in,for} A?", "What {is,was} the percentage of M in N {in,for} A?"]),
    ("sum( M* .values())", &["What {was,is} the total {of ,}M?", "How {many,much} M {were there,did we have,did they get} {in total,altogether,in all,overall}?", "What is the sum of {all ,the ,}M?"]),
    ("sum( A* .values())", &["What {was,is} the {total,sum} {of everything ,of all items ,}{in,for} A?"]),
    ("sum( M* .values()) / len( M* )", &["What {was,is} the {average,mean} M?", "What {was,is} the {average,mean} {number,amount} of M?", "How many M were there on average?"]),
    ("max( M* .values())", &["What {was,is} the {highest,largest,maximum,best} M?"]),
    ("min( M* .values())", &["What {was,is} the {lowest,smallest,minimum,worst} M?"]),
    ("max( M* , key= M* .get)", &["Which K {had,has} the {highest,most,largest} M?", "In which K was M {highest,greatest}?"]),
    ("min( M* , key= M* .get)", &["Which K {had,has} the {lowest,least,fewest} M?", "In which K was M {lowest,smallest}?"]),
];

/// A question with its table, and the program that answers it.
pub(super) fn draw(rng: &mut Rng) -> Question {
    let &(formula, wordings) = pick(QUESTIONS, rng);
    let [wording] = fill([*pick(wordings, rng)], rng);
    let (corner, keys) = keys(rng);
    let least = if formula.contains("NA") || formula.contains("A*") { 2 } else { 1 };
    let measures = some_of(MEASURES, rng.u32(least..=3) as usize, rng);
    let ([m, n], [a, b]) = (two_places(measures.len(), rng), two_places(keys.len(), rng));
    let [a, b] = if wording.contains("from A") { [a.min(b), a.max(b)] } else { [a, b] };

    let kind = corner.to_lowercase();
    let words: [&str; 5] = [&measures[m], &measures[n], &keys[a], &keys[b], &kind];
    let question = with_words(&wording, ["M", "N", "A", "B", "K"], words);
    let measures: Vec<_> = measures.iter().map(|measure| capitalised(measure)).collect();
    let name = |letter| match letter {
        b'M' => &measures[m],
        b'N' => &measures[n],
        b'A' => &keys[a],
        _ => &keys[b],
    };
    let written = formula.split(' ').map(|piece| match *piece.as_bytes() {
        [line, b'*'] => format!("table[{:?}]", name(line)),
        [line @ (b'M' | b'N'), key] => format!("table[{:?}][{:?}]", name(line), name(key)),
        [b'+' | b'-' | b'*' | b'/'] => format!(" {piece} "),
        [b','] => ", ".into(),
        _ => piece.into(),
    });
    let program = format!("ans = {}", written.collect::<String>());
    let table = table(corner, keys, &measures, rng);
    let outcome =
        hopscotch_python::run(&with_table(&program, &table, &question), &Limits::default());
    let answer = outcome.ok().and_then(|outcome| outcome.ans).unwrap_or_default();
    let mut question = chain_question("drill".into(), &question, &answer, &[]);
    question.metadata.insert("program".into(), program.into());
    Question { document: Some(table), ..question }
}

/// Either way round, and in one of the forms that people paste.
fn table(corner: &str, mut keys: Vec<String>, measures: &[String], rng: &mut Rng) -> String {
    let keys_head_columns = rng.u32(..5) < 2;
    // Reports put the latest year first.
    if keys_head_columns && corner == "Year" && rng.bool() {
        keys.reverse();
    }
    let divider = *pick(&[" | ", " | ", " | ", ",", "\t"], rng);
    let count = keys.len();
    let corner = if keys_head_columns { *pick(&["", "Item"], rng) } else { corner };
    let mut lines = vec![[vec![corner.to_owned()], keys].concat()];
    for measure in measures {
        let figures = figures(count, rng).into_iter().map(|it| it.replace(divider, ""));
        lines.push([measure.clone()].into_iter().chain(figures).collect());
    }
    if !keys_head_columns {
        lines = (0..=count).map(|at| lines.iter().map(|it| it[at].clone()).collect()).collect();
    }
    lines.iter().map(|line| line.join(divider)).collect::<Vec<_>>().join("\n")
}

/// What heads the keys, and two to four of them, in any order that they have.
fn keys(rng: &mut Rng) -> (&'static str, Vec<String>) {
    let count = *pick(&[2, 2, 3, 3, 4], rng);
    match rng.u32(..10) {
        0..5 => {
            let first = rng.u32(2008..2024);
            ("Year", (first..).take(count).map(|year| year.to_string()).collect())
        }
        5 => {
            let months = MONTHS.split(' ').skip(rng.u32(..8) as usize).take(count);
            ("Month", months.map(|month| month.into()).collect())
        }
        _ => {
            let (corner, labels) = pick(LABELS, rng);
            (corner, some_of(labels, count, rng))
        }
    }
}

/// `count` of a list's words, in its order.
fn some_of(list: &str, count: usize, rng: &mut Rng) -> Vec<String> {
    let mut words: Vec<_> = list.split(',').map(str::to_owned).collect();
    while words.len() > count {
        words.remove(rng.u64(..words.len() as u64) as usize);
    }
    words
}

/// Of one size and written one way. None is a year, and none is zero.
fn figures(count: usize, rng: &mut Rng) -> Vec<String> {
    let (style, sign) = (rng.u32(..7), pick(&["", "", "", "$"], rng));
    let mut figure = || match style {
        0 | 1 => rng.u32(2..100).to_string(),
        2 | 3 => rng.u32(100..1000).to_string(),
        4 => (rng.u32(42..180) * 50).to_string(),
        5 => format!("{},{:03}", rng.u32(1..99), rng.u32(..1000)),
        _ => format!("{}.{}", rng.u32(1..99), rng.u32(..10)),
    };
    (0..count).map(|_| format!("{sign}{}", figure())).collect()
}
