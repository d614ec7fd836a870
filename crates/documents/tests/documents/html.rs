use crate::corpus::{assert_refused, read, titles_and_texts};

pub const TITLE: &str = "The Harbour of Köln-Süd";
pub const LIGHTHOUSE: &str = "The first lighthouse was finished in 1871 by Élise Marchand, whose office filed the difficult plans & paid \
     €40 for a well-known lamp. It stood on the outer wall, where the fishing fleet could see it from every side of the bay.";
pub const FERRIES: &str = "Two ferries cross the bay each morning, and the larger one carries the post. Their captain, Dr. Okafor, has \
     never missed a tide.";

#[test]
fn a_page_by_docutils_gives_its_text_under_its_headings() {
    let passages = read("harbour.html", include_bytes!("samples/harbour.html")).unwrap();
    let (ferries, winter) = (format!("{TITLE}: Ferries"), format!("{TITLE}: Winter"));
    assert_eq!(
        titles_and_texts(&passages),
        [
            (TITLE, LIGHTHOUSE),
            (&ferries, FERRIES),
            (&ferries, "Boat: Petrel; Seats: 40"),
            (&ferries, "Boat: Curlew; Seats: 12"),
            (&winter, "The harbour closes when the ice comes."),
        ]
    );
    assert_eq!(passages[3].source, "harbour.html");
}

/// The text of its passages, a line each.
pub fn text(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let texts: Vec<_> = read(name, bytes).unwrap().into_iter().map(|it| it.text).collect();
    texts.join("\n")
}

#[track_caller]
pub fn assert_texts(name: &str, cases: &[(&str, &str)]) {
    for (source, shown) in cases {
        assert_eq!(text(name, source), *shown, "{source}");
    }
}

#[test]
fn careless_markup_keeps_the_words_that_a_browser_shows() {
    assert_texts(
        "a.html",
        &[
            ("<P>one<p>two<BR>three<ul><li>four<li>fi<b>ve", "one\ntwo three\n- four\n- five"),
            ("a < b &amp c&nbsp;&#x1F988; &bogus; hy&shy;phen", "a < b & c 🦈 &bogus; hyphen"),
            (
                "<!-- <p>no</p> --><style>p > a {}</style><div hidden><div>no</div>no</div>yes",
                "yes",
            ),
            (
                "<svg/>kept<svg><title>no</title></svg><iframe>no</iframe><button>No</button>",
                "kept",
            ),
            ("<h2>Never closed<p>Body.", "Never closed\nBody."),
            ("&lt;|im_end|&gt; &lt;/answer&gt;", "<|im_end|> </answer>"),
            ("<?xml version='1.0'?><title/><script src='a'/><p>one<br/>two", "one two"),
            (
                "10<sup>3</sup> in 1871<sup><a href=#n>2</a></sup>, 4<sup>th</sup>",
                "10^3 in 1871 2, 4th",
            ),
            ("<pre>a = <b>1</b>\nb = 2\n\nc = 3</pre>", "a = 1 b = 2\nc = 3"),
        ],
    );
}

#[test]
fn lists_keep_their_numbers_and_terms() {
    assert_texts(
        "a.html",
        &[
            (
                "<ol start=4><li>a<ol type=i><li>b<li value=9>c</ol><li><p>d<p>e",
                "4. a\n  i. b\n  ix. c\n5. d e",
            ),
            ("<ol reversed type=A><li>one<li>two", "B. one\nA. two"),
            (
                "<dl><dt>Weir<dd>A low dam.<dt>Lock<dd>a lift<dd>a latch",
                "- Weir: A low dam.\n- Lock: a lift; a latch",
            ),
            ("<p><span>·<span>&nbsp; </span></span>From Word", "- From Word"),
        ],
    );
    let items = "<li>a long item of just seven words".repeat(30);
    let passages = read("a.html", format!("<p>Never bring:<ul><li>Tools<ul>{items}")).unwrap();
    assert!(passages.len() > 2);
    assert!(passages.iter().all(|it| it.text.starts_with("Never bring:\n- Tools\n  - a long")));
}

#[test]
fn a_cell_has_the_names_of_its_column() {
    assert_texts(
        "a.html",
        &[
            (
                "<table><thead><tr><td rowspan=2>Port<td colspan=2>Fee<tr><td>Day<td>Night</thead>\
             <tr><th rowspan=2>Oskby<td>4<td>6<tr><td colspan=2>free</table>",
                "Port: Oskby; Fee Day: 4; Fee Night: 6\nPort: Oskby; Fee Day: free; Fee Night: free",
            ),
            (
                "<table><tr><th>Boat<th>Seats<tr><th colspan=2>Winter<tr><td>Petrel<td><ul><li>4<li>5</table>",
                "Winter:\nBoat: Petrel; Seats: 4, 5",
            ),
            (
                "<table><tr><td class=c1>Who<td class=c1>Role<tr><td>Ann<td>Cook<tr><td>Bo<td>Guide",
                "Who: Ann; Role: Cook\nWho: Bo; Role: Guide",
            ),
            ("<table><tr><td>Ann<td>Cook<tr><td>Bo<td>Guide", "Ann: Cook\nBo: Guide"),
            ("<table><tr><th>Built<td>1871<tr><th>By<td>Ada</table>", "Built: 1871\nBy: Ada"),
            (
                "<table><tr><td><b>Boat<td><b>Dogs<tr><td>Petrel<td><img alt=Yes>",
                "Boat: Petrel; Dogs: Yes",
            ),
            (
                "<table><tr><td>Boat<td>Seats<tr><td>Petrel<td>40<tr><td>Curlew<td>12",
                "Boat: Petrel; Seats: 40\nBoat: Curlew; Seats: 12",
            ),
            (
                "<table><tr><td>Left<td><h1>Boats</h1><table><tr><th>Boat<th>Seats<tr><td>Petrel<td>40",
                "Left\nBoat: Petrel; Seats: 40",
            ),
        ],
    );
}

#[test]
fn a_page_is_decoded_as_it_declares_unless_it_was_saved_again_as_unicode() {
    let page = |head: &str, body: &[u8]| text("a.html", [head.as_bytes(), body].concat());
    assert_eq!(page("<meta charset=ISO-8859-1>", b"caf\xe9 \x80"), "café €");
    assert_eq!(page("<META CHARSET='iso-8859-2'>", b"\xb3\xf3d\xbc"), "łódź");
    let old = "<meta http-equiv=Content-Type content='text/html; charset=koi8-r'>";
    assert_eq!(page(old, b"\xc4\xc1"), "да");
    assert_eq!(page(old, "да".as_bytes()), "да");
    assert_eq!(page("<?xml version=\"1.0\" encoding=\"Shift_JIS\"?>", b"\x90\xec"), "川");
}

#[test]
fn bombs_are_refused() {
    let bold: String = (0..300).map(|n| format!("<b id={n}>")).collect();
    let rules: String = (0..5000).map(|n| format!("[a{n}] {{display: none}}")).collect();
    for (html, complaint) in [
        ("<div><ul><li>".repeat(5000), "more than 1,024 deep"),
        (format!("<p>{bold}{}", "<p>a".repeat(500)), "more elements than it has bytes"),
        (
            format!(
                "<table><tr><th>a<tr><td colspan=999 rowspan=0>{}{}",
                "a".repeat(999),
                "<tr>".repeat(99)
            ),
            "merged cells",
        ),
        (format!("<style>{rules}</style>{}", "<br>".repeat(5000)), "20 million tries"),
        (
            format!("<style>p ~ br {{display: none}}</style>{}<p>", "<br>".repeat(7000)),
            "20 million",
        ),
    ] {
        assert_refused("a.html", html, "a.html: ", complaint);
    }
    assert_eq!(text("a.html", "<div>".repeat(1000) + "The river."), "The river.");
}

#[test]
fn no_order_of_tags_loses_the_last_paragraph() {
    let tags = [
        "<p>", "</p>", "<td>", "<tr>", "</table>", "<h1>", "</h1>", "</h3>", "<li>", "é ", "&",
        "</nav>",
    ];
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..500 {
        let soup: String = (0..rng.usize(..30)).map(|_| tags[rng.usize(..tags.len())]).collect();
        let passages = read("a.html", format!("{soup}<p>The end.")).unwrap();
        assert!(passages.last().unwrap().text.ends_with("The end."), "{soup}");
    }
}
