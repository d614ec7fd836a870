//! Ranking by words.

use hopscotch_search::{Hit, Index, Passage};

use crate::index::rows;

fn indexed(texts: &[&str]) -> Index {
    Index::new(texts.iter().map(|&text| Passage::new(text, "", text)).collect()).unwrap()
}

#[test]
fn bm25_follows_its_formula_and_counts_titles_three_times() {
    let passages = [("Shark", "a fish"), ("", "the shark film"), ("", "a ship")];
    let index =
        Index::new(passages.map(|(title, text)| Passage::new(text, title, text)).into()).unwrap();
    let hits = index.bm25("SHARK!", 5);
    assert_eq!(rows(&hits), [0, 1]);
    let score = |count: f32, length: f32| {
        1.6_f32.ln() * count * 1.9 / (count + 0.9 * (0.6 + 0.4 * length * 0.3))
    };
    assert!(
        (hits[0].score - score(3.0, 5.0)).abs() < 1e-5
            && (hits[1].score - score(1.0, 3.0)).abs() < 1e-5
    );
    assert_eq!((index.bm25("shark", 0), index.bm25("? whale", 5)), (vec![], vec![]));
}

#[test]
fn a_word_is_found_however_it_is_inflected_accented_or_joined() {
    let cases = [
        ("Antonín Dvořák", "dvorak"),
        ("Zu\u{308}rich", "Zürich"),
        ("Große Straße in Łódź", "strasse lodz"),
        ("The ofﬁce was closing", "offices"),
        ("Договор аренды в Москве", "аренда"),
        ("Ἀθῆναι", "αθηναι"),
        ("كِتَاب", "كتاب"),
        ("हिन्दी भाषा", "हिन्दी"),
        ("東京は首都です", "首都"),
        ("我的猫很小", "猫"),
        ("등대는 곶에 있다", "등대"),
        ("우리 집에 왔다", "집"),
        ("\u{1103}\u{1161}\u{11af}빛마을의 시장", "달빛마을"),
        ("ประภาคารตั้งอยู่บนเกาะ", "ประภาคาร"),
        ("iPhone版を買う", "iphone"),
    ];
    let index = indexed(&cases.map(|(text, _)| text));
    for ((_, query), row) in cases.into_iter().zip(0..) {
        assert_eq!(rows(&index.bm25(query, 3)), [row], "{query}");
    }
}

#[test]
fn a_questions_grammar_steers_nothing_but_can_be_found() {
    let index = indexed(&["The Who", "Passwords", "How do I feed my cat? I love my cat."]);
    assert_eq!(rows(&index.bm25("How do I change my password?", 3)), [1]);
    assert_eq!(rows(&index.bm25("the who", 3)), [0]);
}

#[test]
fn a_files_name_and_folders_can_be_searched() {
    let file = "leases/Oskby 2031.pdf";
    let split = Passage::new(format!("{file}#1"), "Terms", "Rent is due.");
    let record = Passage::new("7", "Terms", "Rent is late.");
    let passages = [
        split.with_source(format!("{file}, page 2")),
        record.with_source("https://oskby.example/lease.pdf"),
    ];
    let index = Index::new(passages.into()).unwrap();
    let found = ["oskby", "lease", "pdf", "page"].map(|query| rows(&index.bm25(query, 3)));
    assert_eq!(found, [vec![0], vec![0], vec![], vec![]]);
}

#[test]
fn copies_in_other_files_merge_and_repeats_within_one_do_not() {
    let passage =
        |((file, text), id): ((_, _), u8)| Passage::new(id.to_string(), "", text).with_source(file);
    let places = [("a", "Shut."), ("a", "Shut."), ("b", "Shut."), ("b", "Open."), ("c", "Shut.")];
    let index = Index::new(places.into_iter().zip(0..).map(passage).collect()).unwrap();
    let hit = |row| Hit { row, score: 0.0 };
    let mut rankings = [[2, 0, 1, 4, 3], [3, 4, 1, 0, 2]].map(|it| it.map(hit).to_vec());
    index.merge_copies(&mut rankings);
    assert_eq!(rankings.map(|it| rows(&it)), [[2, 1, 3], [3, 2, 1]]);
    assert_eq!(index.passage(hit(2)).unwrap().also_in, ["a", "c"]);
    assert!(index.passage(hit(1)).unwrap().also_in.is_empty() && index.depth_for(3) >= 5);
}

#[test]
fn a_short_text_under_another_heading_is_no_copy() {
    let long = "Leave it on a lead. ".repeat(9);
    for (titles, text, copies) in [
        (["Cats", "Dogs"], "Allowed.", 0),
        (["a: Pets", "b: Pets"], "Allowed.", 1),
        (["Cats", "Dogs"], &long, 1),
    ] {
        let passage = |(title, file)| Passage::new(file, title, text).with_source(file);
        let index = Index::new(titles.into_iter().zip(["x/a.md", "x/b.md"]).map(passage).collect());
        let first = index.unwrap().passage(Hit { row: 0, score: 0.0 }).unwrap();
        assert_eq!(first.also_in.len(), copies, "{titles:?}");
    }
}
