//! Workbooks, and how people lay out a sheet.

use hopscotch_data::read_questions;
use hopscotch_documents::Format;

use crate::corpus::assert_refused;
use crate::office::{changed, lines, sample};

const SHEET: &str = "xl/worksheets/sheet1.xml";

/// Each kind of workbook. openpyxl does not compute formulas, so its file gets the value here.
fn workbooks() -> [(&'static str, Vec<u8>); 3] {
    let computed = changed("fleet.xlsx", &[(SHEET, "</f><v", "</f><v>8</v></c><c r='Z4'><v")]);
    [
        ("fleet.xlsx", computed),
        ("fleet.xls", sample("fleet.xls")),
        ("fleet.ods", sample("fleet.ods")),
    ]
}

#[test]
fn cells_are_as_they_are_shown_and_what_is_hidden_is_left_out() {
    for (name, bytes) in workbooks() {
        let boats = "fleet: Boats: Stock in June (sheet Boats) Class: Four; Boat:";
        let expected = [
            &format!("{boats} Petrel; Bought: 9 Mar 2021; Price: $1,250.50; Share: 25.0%; Oars: 8"),
            &format!("{boats} Curlew; Bought: 1 Dec 2019; Price: $900.00; Share: 7.5%; Oars: 0.3"),
            "fleet: Quiz (sheet Quiz) Question: When was the club founded?; Answer: 1896",
        ];
        assert_eq!(lines(name, bytes), expected);
    }
    let warnings = Format::SHEET.read("a", &sample("fleet.xlsx")).unwrap().warnings;
    assert!(warnings[0].starts_with("a, sheet Boats: 1 of its formulas"), "{warnings:?}");
}

#[test]
fn a_workbook_is_a_question_file_and_a_document() {
    for (name, bytes) in workbooks() {
        let [question] = &read_questions(name, &bytes).unwrap()[..] else { panic!("{name}") };
        assert_eq!(question.golden_answers, ["1896"]);
        let text = Format::SHEET.read_text(name, &bytes).unwrap().text;
        let start = "Boats\n\nStock in June\n\nClass | Boat | Bought | Price | Share | Oars\n\
                     Four | Petrel | 9 Mar 2021 | $1,250.50 | 25.0% | 8\n";
        assert!(text.starts_with(start), "{text}");
    }
    let unanswered = (
        "xl/worksheets/sheet2.xml",
        "</sheetData>",
        "<row r='7'><c t='str'><v>Why?</v></c></row></sheetData>",
    );
    let last = read_questions("a", &changed("fleet.xlsx", &[unanswered])).unwrap().remove(1);
    assert_eq!((&*last.question, last.line, last.golden_answers.len()), ("Why?", 7, 0));
}

#[test]
fn a_far_cell_costs_nothing_and_huge_repeats_are_refused() {
    let far = "<row r='1048576'><c r='XFD1048576'><v>42</v></c></row></sheetData>";
    assert!(
        lines("a.xlsx", changed("fleet.xlsx", &[(SHEET, "</sheetData>", far)]))[2]
            .ends_with(") 42")
    );

    let repeated = (
        "content.xml",
        "<table:table-row ",
        "<table:table-row table:number-rows-repeated='999999' ",
    );
    assert_refused("a.ods", changed("fleet.ods", &[repeated]), "a.ods", "256 MiB");

    let strings = format!("<sst><si><t>{}</t></si></sst>", "a".repeat(500_000));
    let uses = "<row><c t='s'><v>0</v></c></row>".repeat(999) + "</sheetData>";
    let changes = [("xl/sharedStrings.xml", "", &*strings), (SHEET, "</sheetData>", &uses)];
    assert_refused("a.xlsx", changed("fleet.xlsx", &changes), "a.xlsx", "256 MiB");
}

#[test]
fn a_text_column_keeps_the_others_beside_it() {
    let notes = "id,Text,By,Year\n7,It rose.,Ada,2021\n8,It fell.,,\n";
    assert_eq!(
        lines("log.csv", notes),
        ["log () It rose.\nBy: Ada; Year: 2021", "log () It fell."]
    );
    assert_eq!(lines("a.csv", ",id,title,text\n0,7,Tide,It rose."), ["Tide () It rose."]);
    assert_eq!(lines("a.csv", "ID,Boat\nK-7,Petrel"), ["a () ID: K-7; Boat: Petrel"]);
}

#[test]
fn each_row_gets_the_names_that_stand_above_it() {
    let cases: [(&str, &[&str]); 9] = [
        ("```csv\nBoat,Seats\nFour,4\n```\n", &["a () Boat: Four; Seats: 4"]),
        ("Boat,Length\n,m\nFour,13", &["a () Boat: Four; Length (m): 13"]),
        ("Boat,Length,Oars\n,m,-\nFour,13,", &["a () Boat: Four; Length (m): 13"]),
        (
            "Boat,2023,,2024,\n,In,Out,In,Out\nFour,1,,,4",
            &["a () Boat: Four; 2023 In: 1; 2024 Out: 4"],
        ),
        ("By:,Ada\n\nBoat,Seats,Age\nFour,4,9", &["a: By: Ada () Boat: Four; Seats: 4; Age: 9"]),
        ("By,Ada,,\nBoat,Seats,Age,Hull\nFour,4,,", &["a: By Ada () Boat: Four; Seats: 4"]),
        (
            "Boat,Seats\nFour,4\n\nCrew,\nName,Age\nAda,30",
            &["a () Boat: Four; Seats: 4", "a: Crew () Name: Ada; Age: 30"],
        ),
        (
            "May,\nBoat,Fee\nFour,4\n\nJune,\nBoat,Fee\nFour,5",
            &["a: May () Boat: Four; Fee: 4", "a: June () Boat: Four; Fee: 5"],
        ),
        ("Rent,610\nDeposit,90", &["a () Rent: 610\nDeposit: 90"]),
    ];
    for (sheet, expected) in cases {
        assert_eq!(lines("a.csv", sheet), expected);
    }
    assert_eq!(
        lines("a.csv", "Boat,Seats\nFour,4\n\nRaft,none\nPair,2")[2],
        "a () Boat: Pair; Seats: 2"
    );
}

#[test]
fn numbers_are_shown_as_excel_shows_them() {
    for (code, number, shown) in [
        ("0.00", 1.005, "1.01"),
        ("[$-409]General", 12.5, "12.5"),
        ("General", 4_006_381_333_931.0, "4006381333931"),
        ("#,##0 \"Kč\"", -1200.0, "-1,200 Kč"),
    ] {
        assert_eq!(hopscotch_data::number_format(code)(number), shown);
    }
}
