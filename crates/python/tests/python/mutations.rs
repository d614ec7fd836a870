use std::panic::catch_unwind;

use fastrand::Rng;
use hopscotch_python::{Limits, run};

use crate::recorded;

/// Values at the edges of every type.
const VALUES: &[&str] = &[
    "0",
    "1",
    "-1",
    "3",
    "True",
    "None",
    "2**63",
    "(-2**63)",
    "(2**63-2)",
    "10**400",
    "0.5",
    "-0.0",
    "1e308",
    "5e-324",
    "math.nan",
    "-math.inf",
    "''",
    "'é€ a'",
    "'{:é>3}'",
    "'%5s'",
    "'-1_0'",
    "[]",
    "[2, 1]",
    "(1, 'a')",
    "{1: 2}",
    "{1, 2}",
    "range(3)",
    "range(2**63-2, 0, -2**62)",
    "iter([1])",
    "str",
    "len",
    "{1: 2}.items()",
];

const FUNCTIONS: &str = "abs all bin chr dict divmod enumerate filter float format int isinstance len list map max next \
    ord pow print range repr reversed round set sorted str sum zip KeyError math.ceil math.comb math.exp math.factorial \
    math.fmod math.fsum math.gcd math.hypot math.isqrt math.lcm math.log math.modf math.perm math.pow math.prod";
const METHODS: &str = "center count endswith find format index insert join partition pop remove replace rfind rsplit \
    setdefault sort split strip title union update zfill";
const OPERATORS: &str = "+ - * / // % ** << >> & | ^ < == in is";

/// Runs a program twice, and says whether it ran to its end.
fn runs_alike(source: &str) -> bool {
    let limits = Limits { steps: 20_000, memory_bytes: 1 << 20, ..Limits::default() };
    let result = catch_unwind(|| run(source, &limits))
        .unwrap_or_else(|_| panic!("this panicked:\n{source}"));
    assert_eq!(result, run(source, &limits), "{source}");
    result.is_ok()
}

fn word<'a>(random: &mut Rng, words: &'a str) -> &'a str {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

#[test]
fn mutated_programs_never_panic_and_repeat_their_result() {
    let sources: Vec<Vec<char>> =
        recorded().iter().map(|case| case["source"].as_str().unwrap().chars().collect()).collect();
    let marks: Vec<char> = "\\'\"{}()[]:,.*-_ \t\n\0é€09".chars().collect();
    let mut random = Rng::with_seed(2);
    let mut ran = 0;
    for _ in 0..10_000 {
        let mut source = random.choice(&sources).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let other = random.choice(&sources).unwrap();
            let inserted: Vec<char> = match random.u8(..4) {
                0 => Vec::new(),
                1 => Vec::from_iter(random.choice(&marks).copied()),
                2 => random.choice(VALUES).unwrap().chars().collect(),
                _ => other
                    .iter()
                    .skip(random.usize(..other.len()))
                    .take(random.usize(..20))
                    .copied()
                    .collect(),
            };
            let start = random.usize(..=source.len());
            source.splice(start..source.len().min(start + random.usize(..3)), inserted);
        }
        ran += usize::from(runs_alike(&String::from_iter(source)));
    }
    assert!(ran > 300, "only {ran} mutants ran, so few reached the evaluator");
}

#[test]
fn operations_on_extreme_values_never_panic() {
    let mut random = Rng::with_seed(3);
    let mut ran = 0;
    for _ in 0..20_000 {
        let [a, b, c, d] = [(); 4].map(|()| *random.choice(VALUES).unwrap());
        let arguments = [b, c, d][..random.usize(..=3)].join(", ");
        let statement = match random.u8(..6) {
            0 | 1 => format!("ans = {}({arguments})", word(&mut random, FUNCTIONS)),
            2 => format!("ans = ans.{}({arguments})", word(&mut random, METHODS)),
            3 => format!("ans = ans {} ({b})", word(&mut random, OPERATORS)),
            4 => format!("ans = ans[{b}:{c}:{d}]"),
            _ => format!("del ans[{b}:{c}:{d}]"),
        };
        ran += usize::from(runs_alike(&format!("import math\nans = {a}\n{statement}")));
    }
    assert!(ran > 1000, "only {ran} operations succeeded");
}
