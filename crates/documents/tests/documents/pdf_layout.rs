//! The order and structure of a PDF's text.

use crate::corpus::read;
use crate::pdf::pdf;

const PROSE: [&str; 8] = [
    "The harbour master keeps a book of every boat",
    "that enters the bay, and each skipper must sign",
    "it before dusk. A berth on the outer wall costs a",
    "hundred crowns for the winter, and the basin of",
    "Oskby is reserved for the boats of the local fleet",
    "and for those that carry the post to the islands",
    "on weekdays, when the weather and the tide let",
    "them leave the shelter of the wall before noon.",
];
const FIRMS: [[&str; 3]; 4] = [
    ["Firm", "Town", "Staff"],
    ["Quill Yard", "Oskby", "40"],
    ["Tansy", "Wick End", "12"],
    ["Fen Rope", "Oskby", "7"],
];
const ROWS: [&str; 3] = [
    "Firm: Quill Yard; Town: Oskby; Staff: 40",
    "Firm: Tansy; Town: Wick End; Staff: 12",
    "Firm: Fen Rope; Town: Oskby; Staff: 7",
];

fn at(x: usize, y: usize, text: &str) -> String {
    format!("BT {x} {y} Td ({text}) Tj ET ")
}

fn set(font: &str, instructions: String) -> String {
    format!("q {font} Tf {instructions} Q ")
}

/// An instruction for each line, or for each cell.
fn lines(x: usize, y: usize, lines: &[&str]) -> Vec<String> {
    lines.iter().enumerate().map(|(row, line)| at(x, y - 12 * row, line)).collect()
}

fn cells(y: usize, rows: &[[&str; 3]]) -> Vec<String> {
    let cell = |n: usize| at(60 + 150 * (n % 3), y - 20 * (n / 3), rows[n / 3][n % 3]);
    (0..3 * rows.len()).map(cell).collect()
}

fn texts(pages: &[String]) -> Vec<String> {
    let pages: Vec<&str> = pages.iter().map(String::as_str).collect();
    read("a.pdf", pdf(&pages, "")).unwrap().into_iter().map(|passage| passage.text).collect()
}

#[test]
fn columns_and_tables_read_alike_in_any_order_of_drawing_and_at_any_turn() {
    let mut rng = fastrand::Rng::with_seed(1);
    let columns = [lines(60, 500, &PROSE[..4]), lines(310, 500, &PROSE[4..])].concat();
    let turns = ["", "0 1 -1 0 600 0 cm ", "-1 0 0 -1 600 800 cm ", "0 -1 1 0 0 800 cm "];
    for (mut drawn, expected) in [(columns, PROSE.join(" ")), (cells(500, &FIRMS), ROWS.join(" "))]
    {
        for turn in turns.repeat(10) {
            assert_eq!(texts(&[turn.to_owned() + &drawn.concat()]).join(" "), expected);
            rng.shuffle(&mut drawn);
        }
    }
}

#[test]
fn a_sentence_runs_over_the_page_and_belongs_to_that_on_which_it_begins() {
    let passages = read("a.pdf", include_bytes!("samples/handbook.pdf")).unwrap();
    let found: Vec<_> = passages.iter().map(|it| (it.source.as_str(), it.text.as_str())).collect();
    assert!(
        found[0].1.starts_with("Members may")
            && found[0].1.ends_with("is six, and each must be named a week ahead.")
    );
    let fee = "Dogs are not allowed on the pontoon. The yearly fee for a rack in the lower boathouse is forty crowns, payable in March.";
    assert_eq!(found[1..], [("a.pdf, page 2", fee), ("a.pdf, page 3", "The bar closes at ten.")]);
}

#[test]
fn a_sentence_runs_past_a_footnote_and_heads_that_change() {
    let note = set("/F 7", at(60, 150, "1 Except on holidays."));
    let first = at(60, 770, "Berths") + &at(500, 770, "11") + &lines(60, 700, &PROSE[..4]).concat();
    let second =
        at(60, 770, "The post") + &at(500, 770, "12") + &lines(60, 700, &PROSE[4..]).concat();
    assert_eq!(
        texts(&[first + &note, second]).join(" "),
        PROSE.join(" ") + "\n1 Except on holidays."
    );
}

#[test]
fn a_page_number_goes_however_it_is_written() {
    for foot in ["#", "- # -", "Page # of 2", "#/2", "Club rules | #", "Club rules #", "Seite #"] {
        let page = |(n, text)| at(60, 700, text) + &at(280, 40, &foot.replace('#', n));
        let pages = [("1", "The fee is paid to Dr."), ("2", "Okafor in May.")].map(page);
        assert_eq!(texts(&pages), ["The fee is paid to Dr. Okafor in May."], "{foot}");
    }
}

#[test]
fn a_list_keeps_its_lead_in_on_the_next_page() {
    let pages = [lines(60, 300, &["Bring these:", "1. A rope."]), lines(60, 700, &["2. An oar."])];
    assert_eq!(
        texts(&pages.map(|page| page.concat())),
        ["Bring these:\n1. A rope.", "Bring these:\n2. An oar."]
    );
}

#[test]
fn lines_of_the_body_are_not_taken_for_running_heads() {
    let invoice = |n| {
        at(60, 770, &format!("Invoice {n}"))
            + &at(60, 700, "Pay now.")
            + &at(60, 40, &format!("Total {n}"))
    };
    assert_eq!(
        texts(&[1, 2].map(invoice)),
        ["Invoice 1\nPay now.\nTotal 1", "Invoice 2\nPay now.\nTotal 2"]
    );
    let numbered = |(n, title, note): (u8, &str, &str)| {
        let line = |y, text| at(60, y, &n.to_string()) + &at(80, y, text);
        line(770, title) + &at(60, 700, "More.") + &line(40, note)
    };
    let found = texts(&[(1, "Aims", "In May."), (2, "Means", "By boat.")].map(numbered));
    assert_eq!(found, ["1 Aims\nMore.\n1 In May.", "2 Means\nMore.\n2 By boat."]);
    let page = |first| at(60, 770, first) + &at(60, 700, "More.");
    let found = texts(&["Example:", "One.", "Example:", "Two.", "Three."].map(page));
    assert_eq!([&found[0], &found[2]], ["Example:\nMore."; 2]);
}

#[test]
fn a_table_keeps_its_header_on_later_pages() {
    let more = [FIRMS[1], FIRMS[2], FIRMS[3]];
    for later in [&more[..], &FIRMS] {
        assert_eq!(
            texts(&[cells(760, &FIRMS).concat(), cells(760, later).concat()]),
            ROWS.repeat(2)
        );
    }
}

#[test]
fn a_cell_may_wrap_with_rules_or_without() {
    let drawn = cells(500, &FIRMS[..3]).concat() + &at(210, 449, "by the sea");
    let levels = [513, 493, 473, 443].map(|y| format!("55 {y} m 500 {y} l S "));
    let uprights = [55, 205, 355, 500].map(|x| format!("{x} 443 0.5 70 re f "));
    for rules in [String::new(), levels.concat() + &uprights.concat()] {
        assert_eq!(
            texts(&[rules + &drawn]),
            [ROWS[0], "Firm: Tansy; Town: Wick End by the sea; Staff: 12"]
        );
    }
}

#[test]
fn framed_or_loosely_set_prose_is_no_table() {
    let columns = [lines(60, 500, &PROSE[..4]), lines(310, 500, &PROSE[4..])].concat().concat();
    let framed = format!("50 440 250 80 re 300 440 250 80 re S {columns}");
    for page in [framed, format!("9 Tw {}", lines(60, 500, &PROSE).concat())] {
        assert_eq!(texts(&[page]).join(" "), PROSE.join(" "));
    }
}

#[test]
fn headings_nest_by_size_and_lists_by_indent() {
    let page = [
        set("/B 18", at(60, 700, "Harbour")),
        set("/B 13", at(60, 670, "1. Berths")),
        set("/B 10", at(60, 650, "Winter")),
        at(60, 638, "Each skipper must bring these things to the office:"),
        at(70, 626, r"\267 a rope") + &at(90, 614, "- a long one"),
        "70 603 3.5 3.5 re f ".to_owned() + &at(80, 602, "two fenders"),
        set("/B 13", at(60, 570, "2. Cranes")),
        at(60, 550, "There is one."),
    ];
    let passages = read("a.pdf", pdf(&[&page.concat()], "")).unwrap();
    let list = "Each skipper must bring these things to the office:\n- a rope\n  - a long one\n- two fenders";
    assert_eq!(
        crate::corpus::titles_and_texts(&passages),
        [("Harbour: 1. Berths: Winter", list), ("Harbour: 2. Cranes", "There is one.")]
    );
}

#[test]
fn right_to_left_scripts_by_chromium_are_in_the_order_read() {
    let passages = read("a.pdf", include_bytes!("samples/leftwards.pdf")).unwrap();
    let found: Vec<&str> = passages.iter().flat_map(|passage| passage.text.lines()).collect();
    let written = include_str!("samples/leftwards.html").lines().skip(1);
    assert_eq!(found, written.filter_map(|line| line.rsplit('>').next()).collect::<Vec<_>>());
}

/// Rows of cells that `|` parts, in columns 100 points apart.
fn grid(rows: &str) -> String {
    let cells =
        rows.lines().zip(0..).flat_map(|(row, y)| row.split('|').zip(0..).map(move |it| (it, y)));
    cells.map(|((text, x), y)| at(60 + 100 * x, 600 - 16 * y, text)).collect()
}

#[test]
fn a_browsers_head_and_foot_go_from_a_single_page() {
    // As Chromium and Firefox set them, and an address alone.
    for [a, b, c, d] in [
        ["1/2/27, 4:46 PM", "Tariff", "localhost:8000/a", "1/1"],
        ["Tariff", "https://a.example/", "1 von 1", "02.01.2027, 16:46"],
        ["", "", "file:///home/ann/a.html", ""],
    ] {
        let edges = at(20, 778, a) + &at(400, 778, b) + &at(20, 18, c) + &at(400, 18, d);
        assert_eq!(texts(&[edges + &at(60, 760, "Pay now.")]), ["Pay now."]);
    }
    let letter = at(20, 778, "1/2/27, 4:46 PM") + &at(20, 18, "www.a.example");
    assert_eq!(texts(&[letter]), ["1/2/27, 4:46 PM\nwww.a.example"]);
}

#[test]
fn a_loose_line_that_ends_in_a_number_runs_on() {
    let page = at(60, 488, "of the club covers all guests.")
        + "11 Tw "
        + &at(60, 500, "We know that rule 6");
    assert_eq!(texts(&[page]), ["We know that rule 6 of the club covers all guests."]);
}

#[test]
fn invoices_forms_and_two_levels_of_header_keep_their_meaning() {
    for (rows, expected) in [
        (
            "Item|Qty|Price|Sum\nRope|2|4|8\n||Net|8\n||VAT|2\n||Total|10",
            "Item: Rope; Qty: 2; Price: 4; Sum: 8\nNet 8\nVAT 2\nTotal 10",
        ),
        (
            "Item|Qty|Price|Sum\nRope|2|4|8\nVAT|||2\nTotal|||10",
            "Item: Rope; Qty: 2; Price: 4; Sum: 8\nItem: VAT; Sum: 2\nItem: Total; Sum: 10",
        ),
        (
            "Bill to:|Ship to:\nAnn Lee|Bo Chan\n14 Quay St|9 Mill Lane",
            "Bill to:\nAnn Lee\n14 Quay St\nShip to:\nBo Chan\n9 Mill Lane",
        ),
        (
            "City|May||June\n|In|Out|In|Out\nOslo|1|2|3|4",
            "City: Oslo; May In: 1; May Out: 2; June In: 3; June Out: 4",
        ),
        (
            "Tenant|Jane Okafor\nRent|900\nDeposit|1800",
            "Tenant Jane Okafor\nRent 900\nDeposit 1800",
        ),
    ] {
        assert_eq!(texts(&[grid(rows)]).join("\n"), expected);
    }
}
