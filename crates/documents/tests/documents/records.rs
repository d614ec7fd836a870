//! JSON records, question sets and tables.

use hopscotch_data::Passage;
use hopscotch_documents::Corpus;
use serde_json::json;

use crate::corpus::{assert_refused, read, titles_and_texts};

#[test]
fn a_record_with_an_id_stays_whole_and_one_without_is_split() {
    let long = "The tide came in over the flats. ".repeat(30);
    let records = [
        json!({"_id": "own", "title": "Tide", "text": long}),
        json!({"Title": "Tide", "Text": long}),
    ];
    let files = [
        ("a.jsonl", format!("{}\n{}", records[0], records[1])),
        ("a.json", format!("{:#}", json!(records))),
        ("a.csv", format!("id,title,text\nown,Tide,{long}\n,Tide,{long}")),
    ];
    for (name, text) in files {
        let passages = read(name, text).unwrap();
        assert_eq!(passages[0], Passage::new("own", "Tide", long.trim()).with_source(name));
        assert_eq!((passages.len(), &passages[3].id), (4, &format!("{name}#4")));
        let pieces: Vec<_> = passages[1..].iter().map(|passage| passage.text.as_str()).collect();
        assert_eq!(pieces.join(" "), long.trim());
    }
}

#[test]
fn a_record_keeps_its_own_title_and_source() {
    let lines = r#"{"id": 1, "title": "Tide", "contents": "Tide\nIt rises.", "url": "https://example.org/tide"}
                   {"id": 2, "title": "Tide", "contents": "It falls.\nIt rests."}"#;
    let passages = read("a.jsonl", lines).unwrap();
    assert_eq!(
        titles_and_texts(&passages),
        [("Tide", "It rises."), ("Tide", "It falls.\nIt rests.")]
    );
    assert_eq!([&passages[0].source, &passages[1].source], ["https://example.org/tide", "a.jsonl"]);
}

#[test]
fn a_list_that_is_cut_anywhere_is_refused() {
    let list = r#"[{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]"#;
    assert_eq!(read("a.json", list).unwrap().len(), 2);
    for length in 1..list.len() {
        assert!(read("a.json", &list[..length]).unwrap_err().contains("cut short"), "{length}");
    }
}

#[test]
fn the_paragraphs_of_question_sets_are_taken_once() {
    let (pier, bay) = (("Old Pier", "It is long. It is wet."), ("Bay", "It is wide."));
    let context = json!([[pier.0, ["It is long.", " It is wet."]], [bay.0, [bay.1]]]);
    let hotpot = |id| json!({"_id": id, "question": "Q?", "answer": "a", "context": context});
    let paragraphs =
        [pier, bay].map(|(title, text)| json!({"idx": 0, "title": title, "paragraph_text": text}));
    let musique = json!({"id": "m", "question": "Q?", "answer": "a", "paragraphs": paragraphs});
    let article = |(title, text): (&str, &str)| {
        let qas = json!([{"id": title, "question": "Q?", "answers": [{"text": "a"}]}]);
        json!({"title": title.replace(' ', "_"), "paragraphs": [{"context": text, "qas": qas}]})
    };
    let mut all = Corpus::new();
    for (name, text) in [
        ("hotpot.json", json!([hotpot("1"), hotpot("2")])),
        ("musique.jsonl", musique),
        ("squad.json", json!({"version": "1.1", "data": [article(pier), article(bay)]})),
    ] {
        let passages = read(name, text.to_string()).unwrap();
        assert_eq!(titles_and_texts(&passages), [pier, bay]);
        assert_eq!(passages[1].source, name);
        all.add(name, text.to_string().as_bytes()).unwrap();
    }
    assert_eq!(all.into_passages().len(), 2);

    let bare = r#"{"id": "1", "question": "Q?", "golden_answers": ["a"]}"#;
    assert_refused("q.jsonl", bare, "q.jsonl: it holds questions but no paragraphs", "");
}

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    let expected = [("a", "Café", "Open late, most days."), ("b", "Pier", "Text")]
        .map(|(id, title, text)| Passage::new(id, title, text).with_source("t.csv"));
    for bytes in [
        "id,title,text\na,Café,\"Open late, most days.\"\nb,Pier,Text\n".as_bytes(),
        "Text\tID\tTitle\nOpen late, most days.\ta\tCafé\nText\tb\tPier".as_bytes(),
        b"Places;2024;\r\n;;\r\nId;Title;Text\r\na;Caf\xe9;Open late, most days.\r\n\r\nb;Pier;Text\r\n",
        "id,contents\na,\"Café\nOpen late, most days.\"\nb,\"\"\"Pier\"\"\nText\"".as_bytes(),
    ] {
        assert_eq!(read("t.csv", bytes).unwrap(), expected);
    }
}

#[test]
fn a_table_without_a_text_column_labels_each_cell() {
    let passages =
        read("boats.csv", "Fleet list\nBoat,Seats,Alerts\nPetrel,40,\nCurlew,12,text\n").unwrap();
    assert_eq!(
        titles_and_texts(&passages),
        [
            ("boats: Fleet list", "Boat: Petrel; Seats: 40"),
            ("boats: Fleet list", "Boat: Curlew; Seats: 12; Alerts: text")
        ]
    );
    let one_column = read("notes.tsv", "text\nCold, then wet.\nDry.").unwrap();
    assert_eq!(titles_and_texts(&one_column), [("notes", "Cold, then wet."), ("notes", "Dry.")]);
}

#[test]
fn a_bad_row_is_named() {
    for (row, complaint) in [("b,\"open", "not closed"), ("b,two,three", "3 cells")] {
        assert_refused("t.csv", format!("id,text\na,one\n{row}\n"), "t.csv, line 3: ", complaint);
    }
}
