use hopscotch_eval::{Comparison, Metric, Scorer, interval};

use crate::support::{item, played};

#[test]
fn the_interval_of_a_proportion_is_the_binomial_s_middle_95_percent() {
    // Resampling 30 ones in 100 is Binomial(100, 0.3), whose 2.5% and 97.5% points are 21 and 39.
    let mut values: Vec<f64> = (0..100).map(|place| f64::from(place < 30)).collect();
    let [low, high] = interval(&values).unwrap();
    assert!((low - 0.21).abs() < 0.011 && (high - 0.39).abs() < 0.011, "{low} to {high}");
    fastrand::Rng::with_seed(1).shuffle(&mut values);
    assert_eq!(interval(&values), Some([low, high]));
    assert_eq!((interval(&[]), interval(&[1.0])), (None, None));
}

#[test]
fn about_19_intervals_in_20_hold_the_true_mean() {
    let mut random = fastrand::Rng::with_seed(2);
    let holds = |_: &u32| {
        let values: Vec<f64> = (0..40).map(|_| random.f64()).collect();
        let [low, high] = interval(&values).unwrap();
        (low..=high).contains(&0.5)
    };
    let held = (0..200).filter(holds).count();
    assert!((180..=197).contains(&held), "{held} of 200");
}

/// Even questions are bridges, and odd ones comparisons.
fn run(numbers: impl Iterator<Item = u32>, is_right: impl Fn(u32) -> bool) -> Scorer {
    let answer = |number: u32| {
        let mut item = item(&format!("Question {number}?"), &["right"]);
        item.kind = Some(["bridge", "comparison"][number as usize % 2].into());
        (item, if is_right(number) { "right" } else { "wrong" })
    };
    played(&numbers.map(answer).collect::<Vec<_>>())
}

#[test]
fn pairing_shows_a_steady_gain_that_separate_intervals_would_hide() {
    let a = run(0..100, |number| number < 50);
    let b = run((0..100).rev(), |number| number < 50 || (number < 66 && number % 2 == 0));
    let comparison = Comparison::new(&a.scores(), &b.scores()).unwrap();
    let em = comparison.overall.differences[&Metric::Em];
    assert_eq!((em.n, em.a, em.b, em.difference), (100, 0.5, 0.58, 0.08));
    // Binomial(100, 0.08) has its middle 95% from 3 to 14.
    let [low, high] = em.interval.unwrap();
    assert!((low - 0.03).abs() < 0.011 && (high - 0.14).abs() < 0.011, "{low} to {high}");
    let by_type = |name: &str| comparison.by_type[name].differences[&Metric::Em].difference;
    assert_eq!((by_type("bridge"), by_type("comparison")), (0.16, 0.0));
    let tables = comparison.to_markdown();
    assert!(
        tables.contains("| bridge     | EM        | 50 | 0.500 | 0.660 | +0.160 |"),
        "{tables}"
    );
}

#[test]
fn only_questions_that_both_runs_have_are_compared() {
    let (a, b, c) = (run(0..5, |_| true), run(2..9, |_| false), run(5..9, |_| true));
    let comparison = Comparison::new(&a.scores(), &b.scores()).unwrap();
    assert_eq!((comparison.overall.n, comparison.only_in_a, comparison.only_in_b), (3, 2, 4));
    assert_eq!(comparison.overall.differences[&Metric::Em].interval, Some([-1.0, -1.0]));
    assert_eq!(Comparison::new(&a.scores(), &c.scores()), None);
}
