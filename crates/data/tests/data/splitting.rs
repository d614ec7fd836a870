//! Blocks to passages, and text to sentences and keywords.

use hopscotch_data::{Block, Item, Passage, Place, keywords, plain_blocks, sentences, split};

fn heading(level: u8, text: &str) -> Block {
    Block::Heading { level, text: text.into() }
}

fn paragraph(text: &str) -> Block {
    Block::Paragraph(text.into())
}

fn cells(row: &str) -> Vec<String> {
    row.split('|').map(String::from).collect()
}

fn passages(blocks: impl Into<Vec<Block>>) -> Vec<String> {
    let show = |it: hopscotch_data::Record| format!("{} > {}", it.title, it.text);
    split("a.pdf", "Club", blocks.into()).into_iter().map(show).collect()
}

#[test]
fn a_passage_has_its_whole_heading_path() {
    let blocks = [
        paragraph("Welcome."),
        heading(1, "Oskby"),
        heading(3, "Hours:"),
        paragraph("From ten."),
        heading(2, "Closed in May"),
        heading(1, "Wick End"),
        heading(2, "Hours"),
        paragraph("From six."),
    ];
    assert_eq!(
        passages(blocks),
        [
            "Club > Welcome.",
            "Club: Oskby: Hours > From ten.",
            "Club: Oskby > Closed in May",
            "Club: Wick End: Hours > From six."
        ]
    );
}

#[test]
fn a_row_has_its_column_names_and_its_tables_lead_in() {
    let rows = ["Sorrel|6|291", "||", "Tansy||282|closed"].map(cells).into();
    let table = Block::Table { header: cells("Cabin|Beds|Deposit"), rows };
    assert_eq!(
        passages([paragraph("Prices for 2031:"), table]),
        [
            "Club > Prices for 2031:\nCabin: Sorrel; Beds: 6; Deposit: 291",
            "Club > Prices for 2031:\nCabin: Tansy; Deposit: 282; closed"
        ]
    );
}

#[test]
fn each_passage_of_a_list_has_its_lead_in_and_the_item_above() {
    let item = |depth, text: String| Item { depth, text, ..Item::default() };
    let mut items = vec![item(0, "Sharp things".into())];
    items.extend((0..40).map(|n| item(1, format!("a knife of size {n}"))));
    items.extend((0..40).map(|n| item(0, format!("a dog of breed {n}"))));
    let found = passages([paragraph("Be kind. Never bring these:"), Block::List(items)]);
    assert!(found.len() > 4);
    for passage in &found {
        assert!(passage.contains("Never bring these:\n"), "{passage}");
        assert_eq!(passage.contains("- Sharp things\n"), passage.contains("knife"), "{passage}");
    }
    assert_eq!(found.concat().matches("- a ").count(), 80);
}

#[test]
fn what_each_passage_repeats_is_short() {
    let long = "word ".repeat(500);
    let item = |depth| Item { depth, text: long.clone(), ..Item::default() };
    let unseen = Item { label: "\u{ad}".into(), text: "\u{ad}".into(), depth: 0 };
    let last = Item { text: "last".into(), ..item(3) };
    let items = vec![unseen, item(0), item(1), item(2), last];
    assert!(passages([paragraph(&long), Block::List(items)]).pop().unwrap().len() < 450);

    let record =
        hopscotch_data::Record { title: long.clone(), text: long.repeat(4), ..Default::default() };
    assert!(split("a", "", vec![Block::Record(record)]).iter().all(|it| it.title.len() < 450));
}

#[test]
fn a_passage_lies_on_one_page_and_gives_its_file() {
    let places = [Place::Page(2), Place::Slide(7), Place::Sheet("Costs, page 2".into())];
    let blocks = places.into_iter().flat_map(|place| [Block::Place(place), paragraph("Short.")]);
    let sources: Vec<_> =
        split("a, b.x", "", blocks.collect()).into_iter().flat_map(|it| it.source).collect();
    assert_eq!(sources, ["a, b.x, page 2", "a, b.x, slide 7", "a, b.x, sheet Costs, page 2"]);
    for source in sources {
        assert_eq!(Passage::default().with_source(source).file(), "a, b.x");
    }
    let plain = "plans, sheet 2.txt";
    assert_eq!(Passage::default().with_source(plain).file(), plain);
}

#[test]
fn no_sentence_or_row_is_cut_or_lost() {
    let mut random = fastrand::Rng::with_seed(20);
    for _ in 0..100 {
        let (mut blocks, mut units) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(1..12) {
            let (kind, count) = (random.u8(..4), random.usize(1..6));
            let sentence = |n| {
                let most = if random.bool() { 12 } else { 150 };
                format!("Unit {n} {}ends.", "word ".repeat(random.usize(..most)))
            };
            let own: Vec<String> = (units.len()..).take(count).map(sentence).collect();
            let item = |text: &String| Item { text: text.clone(), ..Item::default() };
            blocks.push(match kind {
                0 => paragraph(&own.join(" ")),
                1 => Block::List(own.iter().map(item).collect()),
                2 => Block::Table { header: cells("A"), rows: vec![own.clone()] },
                _ => Block::Table {
                    header: Vec::new(),
                    rows: own.iter().map(|it| cells(it)).collect(),
                },
            });
            units.extend(own);
        }
        let found = passages(blocks);
        assert!(units.iter().all(|unit| found.iter().any(|it| it.contains(unit))), "{found:#?}");
    }
}

#[test]
fn plain_text_has_paragraphs_and_nested_lists() {
    let text = "Bring:\n1. Oars\n   - two\n     of them\n2. Lunch\n\nThe race was first rowed on the lake in the long dry summer of\n12. It is held each year.";
    let item =
        |depth, label: &str, text: &str| Item { depth, label: label.into(), text: text.into() };
    let items =
        vec![item(0, "1.", "Oars"), item(1, "", "two      of them"), item(0, "2.", "Lunch")];
    let blocks = plain_blocks(text);
    assert_eq!((blocks.len(), &blocks[..2]), (3, &[paragraph("Bring:"), Block::List(items)][..]));
}

#[test]
fn sentences_end_where_a_reader_would_end_them() {
    for parts in [
        &["Dr. Moray met J. R. Renn in the U.S. Navy, e.g. at sea. ", "He left."][..],
        &["See Fig. 2 and No. 5. ", "It cost $3.50! ", "Why? ", "\"Nobody knows.\" ", "So it is."],
        &["1. Open System.Console at a.org/x?Id=3. ", "Wait."],
        &["東京は首都です。", "大阪は違います。"],
        &["यह घर है। ", "वह नदी है।"],
        &["Bring:\n", "- oars\n", "- lunch"],
    ] {
        assert_eq!(sentences(&parts.concat()), parts);
    }
}

#[test]
fn keywords_leave_out_grammar_unless_it_is_a_name_or_all_there_is() {
    for (query, kept) in [
        ("How do I reset my password", "reset password"),
        ("Can I borrow a boat", "borrow boat"),
        ("In Oskby can I park", "Oskby park"),
        ("How Do I Reset My Password", "Reset Password"),
        ("When did Elizabeth I die", "Elizabeth I die"),
        ("Who founded The Who", "founded Who"),
        ("When did the Who play", "Who play"),
        ("who runs IT", "runs IT"),
        ("the who", "the who"),
    ] {
        assert_eq!(keywords(query.split(' ')).join(" "), kept);
    }
}
