//! Small tables of made-up figures, each with a question and the program that answers it.

use fastrand::Rng;

use super::comparisons::MONTHS;
use super::slots::{capitalised, fill, pick};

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
];

/// The cells that a question reads. `M` and `N` are measures, and `A` and `B` are keys.
#[derive(Clone, Copy)]
enum Reads {
    /// `M` at `A`.
    One,
    /// `M` at `A`, and at `B`.
    TwoKeys,
    /// `M` at `A`, and `N` at `A`.
    TwoMeasures,
    /// `M` at every key.
    All,
}

use Reads::{All, One, TwoKeys, TwoMeasures};

/// In a formula, `+..` stands for the sum of the cells, `,..` for their list and `n` for their count.
#[rustfmt::skip]
const QUESTIONS: &[(Reads, &str, &[&str])] = &[
    (One, "a", &["What {was,is,were} the M {in,for} A?", "How {many,much} M were there in A?", "How many M did A have?"]),
    (TwoKeys, "b - a", &[
        "What {was,is} the {change,increase} in M from A to B?", "What {was,is} the change in M between A and B?",
        "By how {much,many} did M {grow,rise,change,increase} from A to B?", "What {was,is} the change in M in B from A?",
        "What is the increase / (decrease) in M from A to B?",
    ]),
    (TwoKeys, "a - b", &[
        "How {many,much} more M {were there in,was there for} A than B?", "By how much did M {fall,drop,decrease} from A to B?",
        "What is the difference in M between A and B?", "How much {higher,larger} was M {in,for} A than {in,for} B?",
    ]),
    (TwoKeys, "(b - a) / a * 100", &[
        "What {was,is} the percentage {change,increase,growth} in M from A to B?", "What {was,is} the percentage change in M between A and B?",
        "By what {percentage,percent} did M {grow,rise,change,increase} {from/to,between/and} A {from/to,between/and:1} B?",
        "What {was,is} the percentage change in M in B from A?", "What was the growth rate of M from A to B?",
    ]),
    (TwoKeys, "(b - a) / a * 100", &["What {was,is} the {percentage,%} change {in,of} M from A to B?", "By what percentage did M change from A to B?"]),
    (TwoKeys, "a + b", &["What {was,is} the {total,combined,sum of} M {in,for} A and B?", "How many M were there in A and B {together,combined}?"]),
    (TwoKeys, "(a + b) / 2", &["What {was,is} the {average,mean} M {in,for,over} A and B?"]),
    (TwoKeys, "a / b", &["What is the ratio of M in A to M in B?", "How many times larger was M {in,for} A than {in,for} B?"]),
    (TwoMeasures, "a - b", &["What {was,is} the difference between M and N {in,for} A?", "How {many,much} more M than N were there {in,for} A?", "What {was,is} M minus N {in,for} A?"]),
    (TwoMeasures, "a + b", &["What {was,is} the {sum,total} of M and N {in,for} A?", "What were M and N {together,combined} {in,for} A?"]),
    (TwoMeasures, "a / b", &["What {was,is} the ratio of M to N {in,for} A?", "{What was the,How many} M per N {in,for} A?"]),
    (TwoMeasures, "a / b * 100", &["What {was,is} M as a percentage of N {in,for} A?", "What {is,was} the percentage of M in N {in,for} A?"]),
    (All, "+..", &["What {was,is} the total M?", "How many M were there {in total,altogether,in all}?", "What is the sum of {all ,the ,}M?"]),
    (All, "(+..) / n", &["What {was,is} the {average,mean} M?", "What {was,is} the average {number,amount} of M?", "How many M were there on average?"]),
    (All, "max(,..)", &["What {was,is} the {highest,largest,maximum,most} M?"]),
    (All, "min(,..)", &["What {was,is} the {lowest,smallest,minimum} M?"]),
];
const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

pub(super) struct Sum {
    pub table: String,
    pub question: String,
    pub program: String,
}

pub(super) fn draw(rng: &mut Rng) -> Sum {
    let &(reads, formula, wordings) = pick(QUESTIONS, rng);
    let (corner, keys) = keys(rng);
    let count = rng.u32(if matches!(reads, TwoMeasures) { 2 } else { 1 }..=3) as usize;
    let measures = some_of(MEASURES, count, rng);
    let mut figures: Vec<_> = measures.iter().map(|_| figures(keys.len(), rng)).collect();

    let ([m, n], [a, b]) = (two_places(count, rng), two_places(keys.len(), rng));
    let [wording] = fill([*pick(wordings, rng)], rng);
    let is_change = formula.contains("b - a") || wording.contains("from A");
    let [a, b] = if is_change { [a.min(b), a.max(b)] } else { [a, b] };
    let mut cells = match reads {
        One => vec![(m, a)],
        TwoKeys => vec![(m, a), (m, b)],
        TwoMeasures => vec![(m, a), (n, a)],
        All => (0..keys.len()).map(|key| (m, key)).collect(),
    };
    if matches!(reads, TwoKeys) && !wording.contains("change") {
        // Such wordings say which is the larger.
        let value = |key: usize| plain(&figures[m][key]).parse::<f64>().unwrap_or_default();
        if (value(a) < value(b)) != formula.contains("b - a") {
            figures[m].swap(a, b);
        }
    }
    let question = with_words(&wording, [&measures[m], &measures[n], &keys[a], &keys[b]]);

    let measures: Vec<_> = measures.iter().map(|measure| capitalised(measure)).collect();
    let keys_head_columns = rng.u32(..5) < 2;
    let mut order: Vec<usize> = (0..keys.len()).collect();
    // Reports put the latest year first.
    if keys_head_columns && corner == "Year" && rng.u32(..3) > 0 {
        order.reverse();
    }
    let mut rows = vec![[corner].into_iter().chain(measures.iter().map(|it| &**it)).collect()];
    rows.extend(order.iter().map(|&key| -> Vec<&str> {
        [&*keys[key]].into_iter().chain(figures.iter().map(|own| &*own[key])).collect()
    }));
    if keys_head_columns {
        rows[0][0] = "";
        rows = (0..=count).map(|at| rows.iter().map(|row| row[at]).collect()).collect();
    }

    if matches!(reads, All) {
        cells = order.iter().map(|&at| cells[at]).collect();
    }
    // Naming a cell before copying it helps a small model to find the right one.
    let reading = cells.iter().zip(VARIABLES).map(|(&(measure, key), variable)| {
        let figure = plain(&figures[measure][key]);
        format!("# {}, {}\n{variable} = {figure}\n", measures[measure], keys[key])
    });
    let used = &VARIABLES[..cells.len()];
    let formula = formula.replace("+..", &used.join(" + ")).replace(",..", &used.join(", "));
    let formula = formula.replace("/ n", &format!("/ {}", used.len()));
    Sum {
        table: rows.iter().map(|row| row.join(" | ")).collect::<Vec<_>>().join("\n"),
        question,
        program: format!("{}ans = {formula}", reading.collect::<String>()),
    }
}

/// What heads the keys, and two to four of them, in any order that they have.
fn keys(rng: &mut Rng) -> (&'static str, Vec<String>) {
    let count = *pick(&[2, 2, 3, 3, 3, 4], rng);
    match rng.u32(..10) {
        0..5 => {
            let first = rng.u32(2008..2024);
            ("Year", (first..).take(count).map(|year| year.to_string()).collect())
        }
        5 => {
            let months = MONTHS.iter().skip(rng.u32(..8) as usize).take(count);
            ("Month", months.map(|&month| month.into()).collect())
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

fn plain(figure: &str) -> String {
    figure.replace(['$', ','], "")
}

/// They differ if there are two to be had.
fn two_places(count: usize, rng: &mut Rng) -> [usize; 2] {
    let count = count as u64;
    let first = rng.u64(..count);
    [first, (first + rng.u64(1..count.max(2))) % count].map(|place| place as usize)
}

fn with_words(wording: &str, words: [&String; 4]) -> String {
    let filled = wording.split(' ').map(|word| {
        let letter = word.trim_end_matches('?');
        match ["M", "N", "A", "B"].iter().position(|&own| own == letter) {
            Some(at) => word.replacen(letter, words[at], 1),
            None => word.to_owned(),
        }
    });
    filled.collect::<Vec<_>>().join(" ")
}
