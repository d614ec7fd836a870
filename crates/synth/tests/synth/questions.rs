//! Questions built by rule.

use std::collections::BTreeSet;

use hopscotch_agent::metrics::cover_match;
use hopscotch_agent::{Method, Passage};
use hopscotch_synth::{PassageLookup, QuestionGenerator, Student, demonstrate};

use crate::student::Pieces;
use crate::world::pack;

const FILM: (&str, &str) =
    ("Salt Harbour (film)", "Salt Harbour is a 1962 drama directed by Tomas Renn.");
const DIRECTOR: (&str, &str) = (
    "Tomas Renn",
    "Tomas Renn (4 May 1902 in Kessling – 1980) was a director. He made 14 short films.",
);
const TOWN: (&str, &str) = ("Kessling", "Kessling is a town. It has a population of 5,200.");

fn shelf(passages: &[(&str, &str)]) -> Vec<Passage> {
    passages.iter().zip(0..).map(|(it, id)| Passage::new(id.to_string(), it.0, it.1)).collect()
}

/// Every question that comes up, with its answer.
fn asked(passages: &[(&str, &str)], hops: u32) -> Vec<String> {
    let generator = QuestionGenerator::new(shelf(passages));
    let all = (0..200).filter_map(|seed| generator.question(hops, seed));
    let all = all.map(|own| format!("{} {}", own.question, own.golden_answers[0]));
    all.collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn a_question_names_its_subject_and_has_a_short_answer() {
    assert_eq!(
        asked(&[FILM, DIRECTOR], 1),
        [
            "How many short films did Tomas Renn make? 14",
            "In what year did Tomas Renn die? 1980",
            "In what year did the film Salt Harbour come out? 1962",
            "When was Tomas Renn born? 4 May 1902",
            "Where was Tomas Renn born? Kessling",
            "Who directed the film Salt Harbour? Tomas Renn",
        ]
    );
}

#[test]
fn a_chain_follows_titles_and_names_only_its_start() {
    let longest = [
        "What is the population of the birthplace of the director of the film Salt Harbour? 5,200",
    ];
    assert_eq!(asked(&[FILM, DIRECTOR, TOWN], 3), longest);
    let generator = QuestionGenerator::new(shelf(&[FILM, DIRECTOR, TOWN]));
    let question = generator.question(4, 7).unwrap();
    assert_eq!(question.kind.as_deref(), Some("3-hop"));
    assert_eq!(question.supporting_ids, ["0", "1", "2"]);
    assert_eq!(question.gold().steps[1].question, "Where was #1 born?");
    assert_eq!(generator.question(4, 7), Some(question));
}

#[test]
fn a_namesake_is_no_link_and_a_stray_pronoun_is_no_subject() {
    let song = ("Kessling (song)", "Kessling is a song by Edda Moray.");
    assert!(asked(&[DIRECTOR, song], 2).iter().all(|own| !own.contains("birthplace")));
    let stray = ("Tomas Renn", "Otto Varrow came to stay. He was born in Dunmarsh.");
    assert!(asked(&[stray], 1).iter().all(|own| !own.contains("Tomas Renn born")));
}

#[test]
fn other_text_is_asked_under_its_title_and_at_worst_with_a_gap() {
    let only = |text| asked(&[("Pump: Care", text)], 1);
    assert_eq!(
        only("The filter lasts about 40 days."),
        [r#"In "Pump: Care", how many days does the filter last? 40"#]
    );
    assert_eq!(
        only("When dry, the log is kept in `pump.log`."),
        [r#"In "Pump: Care", when dry, the log is kept in what? pump.log"#]
    );
    assert_eq!(
        only("Die Pumpe wird monatlich geprüft."),
        [r#"In "Pump: Care", which word fills the gap: Die Pumpe wird ___ geprüft? monatlich"#]
    );
    assert!(only("| a | b |").is_empty() && asked(&[], 2).is_empty());
}

#[test]
fn any_text_gives_a_fair_question_or_none_and_can_be_demonstrated() {
    let pieces = "Renn Kessling The the He It is was a born in of by and directed has had up to married \
        May 4 1902 5,200 films , . ; ( ) [ ] – ` `x` \" #1 >> {subject} {kind} </think> </answer> İ ß ǅ \
        é\u{301} 東京。 🦀 \u{200b} \u{0} \u{a0} \n";
    let pieces: Vec<&str> = pieces.split(' ').collect();
    let (pack, tokens, mut rng) = (pack("brief"), Pieces::default(), fastrand::Rng::with_seed(1));
    let mut made = 0;
    for seed in 0..400 {
        let mut text = |most: usize| {
            let words = (0..rng.usize(..most)).map(|_| {
                [pieces[rng.usize(..pieces.len())], [" ", " ", " ", ""][rng.usize(..4)]].concat()
            });
            words.collect::<String>()
        };
        let (title, loose) = (text(3), text(40));
        let (first, second) =
            (format!("Renn ({}) was {}", text(6), text(20)), format!("Kessling is a {}", text(20)));
        let all = shelf(&[(&title, &loose), ("Renn", &first), ("Kessling", &second)]);
        let (generator, shelf) = (QuestionGenerator::new(all.clone()), PassageLookup::new(all));
        let Some(question) = generator.question(seed as u32 % 3, seed) else { continue };
        let holder = shelf.passage(question.supporting_ids.last().unwrap()).unwrap();
        assert!(holder.holds(&question.golden_answers[0]), "{question:?}");
        assert!(!cover_match(&question.question, &question.golden_answers), "{question:?}");
        let student = Student { pack: &pack, retriever: None, lookup: &shelf, tokens: &tokens };
        for method in [Method::Search, Method::Ambiguous, Method::Feedback, Method::Propose] {
            made += pollster::block_on(demonstrate(&question, method, student)).unwrap().len();
        }
    }
    assert!(made > 400, "{made}");
}
