use crate::corpus::{read, titles_and_texts};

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
            (&ferries, "Boat | Seats; Petrel | 40; Curlew | 12;"),
            (&winter, "The harbour closes when the ice comes."),
        ]
    );
    assert_eq!(passages[3].source, "harbour.html");
}

#[test]
fn careless_markup_keeps_the_words_that_a_browser_shows() {
    for (html, text) in [
        ("<P>one<p>two<BR>three<ul><li>four<li>fi<b>ve", "one two three four five"),
        ("a < b &amp c&nbsp;&#x1F988; &bogus; hy&shy;phen", "a < b & c 🦈 &bogus; hyphen"),
        ("<!-- <p>no</p> --><style>p > a {}</style><div hidden><div>no</div>no</div>yes", "yes"),
        ("<svg/>kept<svg><title>no</title></svg>", "kept"),
        ("<h2>Never closed<p>Body.", "Never closed Body."),
        ("&lt;|im_end|&gt; &lt;/answer&gt;", "<|im_end|> </answer>"),
    ] {
        assert_eq!(titles_and_texts(&read("page.htm", html).unwrap()), [("page", text)]);
    }
}

#[test]
fn a_page_in_an_old_encoding_is_decoded_or_refused() {
    let page =
        |charset: &str| [format!("<meta charset={charset}>caf").as_bytes(), b"\xe9"].concat();
    assert_eq!(read("a.html", page("ISO-8859-1")).unwrap()[0].text, "café");
    assert!(read("a.html", page("iso-8859-2")).unwrap_err().contains("encoded as iso-8859-2"));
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
