//! What a document's readers are not shown is not indexed, and all else is.

use crate::corpus::read;

/// Each has "one two" shown and "no" hidden, which `tests/tests/page/hidden.rs` holds to Chromium.
const PAGES: &str = include_str!("samples/hidden.txt");

fn text(name: &str, document: &str) -> String {
    let passages = read(name, document).unwrap();
    passages.iter().flat_map(|it| it.text.lines()).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_a_pages_styles_hide_is_left_out() {
    for page in PAGES.lines() {
        assert_eq!(
            text("a.html", page)
                .replace([';', ':', '-'], "")
                .split_whitespace()
                .collect::<Vec<_>>(),
            ["one", "two"],
            "{page}"
        );
    }
}

#[test]
fn what_is_transparent_or_has_no_size_is_left_out_unless_it_is_about_to_appear() {
    for page in [
        "one <p style='opacity: 0.0'>no</p><p style='opacity: .5'>two",
        "one <p style='height: 0; overflow: hidden'>no</p><p style='height: 0'>two",
        "<style>.a {max-width: 0px} p {overflow: hidden}</style><p class=a>no<p>one two",
        "<p style='font-size: 0'>no <i style='font-size: 2em'>no</i><b style='font: 9px a'>one</b><p>two",
        "one <p style='position: absolute; left: -9999px'>no</p><p style='left: -9999px'>two",
        "<style>p {opacity: 0; transition: opacity 1s}</style><p>one two",
        "<link rel=stylesheet href=a.css><p style='font-size: 0'>no <b class=column>one two</b>",
    ] {
        assert_eq!(text("a.html", page), "one two", "{page}");
    }
}

#[test]
fn a_page_that_is_hidden_until_its_script_runs_is_read() {
    assert_eq!(text("a.html", "<style>html, body {display: none}</style><body>one"), "one");
}

#[test]
fn a_long_selector_on_deep_nesting_is_matched_without_trying_every_way() {
    let page = format!(
        "<style>q {} p {{display: none}}</style>{}<p>one",
        "div ".repeat(20),
        "<div>".repeat(60)
    );
    assert_eq!(text("a.html", &page), "one");
}

#[test]
fn markdowns_comments_and_hidden_html_are_left_out() {
    for (markdown, shown) in [
        ("one <!-- no\nno --> two", "one two"),
        ("one\n\n<!--\n# no\n\nno\n-->\ntwo", "one two"),
        ("one\n\n<!-- no, and never closed\n\nno", "one"),
        ("one <!-- no\n\nno --> two", "one two"),
        ("text\n\n    one <!-- no -->", "text one"),
        ("- one\n  <!-- no -->\n- two", "- one - two"),
        (
            "[//]: # (no)\n[//]: # (no)\n\none\n\n[comment]: <> (no)\n\n[site]: https://no.example",
            "one",
        ),
        ("one <span style='display: none'>no <span>no</span> no</span> two", "one two"),
        ("one\n\n<div hidden>\n\n# no\n\n</div>\n\ntwo", "one two"),
        (
            "<style>.x {display: none}</style>\n\none <b class=x>no</b>\n\n<script>\nno\n</script>",
            "one",
        ),
        ("Use <script> and `</script>`.\n\ntwo", "Use <script> and </script>. two"),
        ("!!! note\n\n    one <!-- no -->", "note one"),
        ("From 5%% to 9%% in May.", "From 5%% to 9%% in May."),
        ("one %%no\n\nno%% two", "one two"),
        ("Use %%time or %%bash.", "Use %%time or %%bash."),
        ("one %%no%% two\n\n%%\nno\n\nno\n%%", "one two"),
        ("Use <template> or <title>. <!-- no -->\n\ntwo", "Use <template> or <title>. two"),
        (
            "`<!-- one -->`\n\n```\n<!-- two -->\n[a]: b %%c%%\n```",
            "<!-- one --> <!-- two --> [a]: b %%c%%",
        ),
        (
            "Type %% for one.\n\nAnd %%d for two.[^1]\n\n[^1]: Three.",
            "Type %% for one. And %%d for two.[1] - [1]: Three.",
        ),
    ] {
        assert_eq!(text("a.md", markdown), shown, "{markdown}");
    }
    assert_eq!(read("a.md", "# One <!-- no -->\n\ntwo").unwrap()[0].title, "One");
}

#[test]
fn no_markup_around_a_hidden_element_brings_it_out() {
    let pieces = [
        "<p>",
        "</p>",
        "<td>",
        "<li>",
        "</ul>",
        "<b>",
        "é ",
        "\n\n",
        "\r\n",
        "<!--é-->",
        "<i hidden>",
        "</i>",
        "<table>",
        "%%",
        "[é]: é\n",
        "> ",
        "<style>",
        "é{",
        "}",
        "</style>",
    ];
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..2000 {
        let soup: String =
            (0..random.usize(..20)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for name in ["a.html", "a.md"] {
            let document = format!("one\n\n{soup}\n\n<div style=display:none>secret</div>");
            let found = text(name, &document);
            assert!(found.starts_with("one") && !found.contains("secret"), "{document:?}");
        }
    }
}

#[test]
fn a_panel_that_a_click_opens_is_read_under_its_question() {
    for page in [
        "<button aria-controls=a>Why?</button><p id=a hidden>two",
        "<style>p {display: none}</style><a data-bs-toggle=collapse href=#a>Why?</a><p id=a>two",
        "<h2><button data-bs-target=#a>Why?</button></h2><hr><p id=a hidden>two",
        "<nav><a role=tab aria-controls=a>Why?</a></nav><p id=a role=tabpanel hidden>two",
        "<button>Why?</button><div style='display: none'>two <b hidden>no</b></div>",
        "<h3>Why?</h3><p style='height: 0; overflow: hidden'>two",
    ] {
        let passages = read("a.html", format!("<h1>A</h1>{page}")).unwrap();
        assert_eq!(crate::corpus::titles_and_texts(&passages), [("A: Why?", "two")], "{page}");
    }
    for page in [
        "<button>Send</button><p hidden>no",
        "<button hidden aria-controls=a>Why?</button><p id=a hidden>no",
        "<button data-bs-toggle=modal data-bs-target=#a>Go</button><p id=a hidden>no",
        "<button aria-controls=a>Go</button><div id=a hidden><a>no</a><a>no</a></div>",
    ] {
        assert_eq!(text("a.html", &format!("<p>one?</p><p hidden>no</p>{page}")), "one?", "{page}");
    }
}
