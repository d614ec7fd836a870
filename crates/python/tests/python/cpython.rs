use hopscotch_python::{ErrorKind, Limits, run};
use serde_json::json;

use crate::{ans, recorded};

#[test]
fn programs_give_cpythons_values_output_and_exceptions() {
    let cases = recorded();
    assert!(cases.len() > 200);
    let mut differences = Vec::new();
    for expected in &cases {
        let source = expected["source"].as_str().unwrap();
        let ours = match run(source, &Limits::default()) {
            Ok(outcome) => {
                json!({ "source": source, "ans": outcome.ans, "printed": outcome.printed })
            }
            Err(error) => match error.kind() {
                ErrorKind::Syntax => json!({ "source": source, "raises": "SyntaxError" }),
                ErrorKind::Exception(class) => json!({ "source": source, "raises": class }),
                _ => json!(error.to_string()),
            },
        };
        if ours != *expected {
            differences.push(format!("CPython {expected}\n   ours {ours}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    for case in recorded() {
        let source = case["source"].as_str().unwrap();
        let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        assert_eq!(run(&saved, &Limits::default()), run(source, &Limits::default()), "{source}");
    }
}

#[test]
fn any_float_reads_back_from_its_repr() {
    let mut random = fastrand::Rng::with_seed(1);
    let floats = std::iter::repeat_with(|| f64::from_bits(random.u64(..)));
    for value in floats.filter(|x| x.is_finite()).take(2000) {
        let ans = ans(&format!("ans = {value:e}"));
        assert_eq!(ans.parse::<f64>().unwrap().to_bits(), value.to_bits(), "{ans}");
    }
}
