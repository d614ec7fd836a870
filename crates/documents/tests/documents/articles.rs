//! An article is kept without its site, and any other page keeps its whole body.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::corpus::read;

const PROSE: &str = "<p>The harbour company, founded long ago by local families, keeps the quays in \
    order, dredges the channel each spring, and answers to the town council for all that it does.";

/// Sites, with `BODY` where a page's own part goes.
const SITES: [&str; 3] = [
    "<header><a href=/>DROP</a><nav><a href=a>DROP</a></nav></header><main>BODY</main>\
     <div class=cookie-banner>DROP</div><footer>DROP</footer>",
    "<div id=header><ul class=menu><li><a href=a>DROP</a></ul></div><div>BODY</div>\
     <div id=pageFooter>DROP</div>",
    "<meta property=og:type content=article><form><nav>DROP</nav><main>BODY</main></form>",
];

/// Holds a page to keeping each `KEEP` and no `DROP`, in each site.
#[track_caller]
fn assert_body(body: &str) {
    for site in SITES {
        let page = site.replace("BODY", body);
        let passages = read("a.html", &page).unwrap();
        let all: String = passages.iter().map(|it| format!("{} {}\n", it.title, it.text)).collect();
        let marks = page.match_indices("KEEP").map(|(at, _)| &page[at..at + 5]);
        let lost: Vec<_> = marks.filter(|mark| !all.contains(mark)).collect();
        assert!(lost.is_empty() && !all.contains("DROP"), "{lost:?} of {page}\n{all}");
    }
}

#[test]
fn an_article_keeps_its_headings_lists_and_tables_and_loses_what_surrounds_it() {
    let prose = PROSE.repeat(3);
    assert_body(&format!(
        "<article><h1>KEEPa</h1><p class=byline>By KEEPg</p><time>May</time><div>{prose}<h2 class=header>KEEPb</h2>\
         <div><ul><li><a href=a>KEEPc</a><li><a href=a>KEEPd</a></ul></div><aside>KEEPe</aside>\
         <div class=share><a href=a>DROP</a></div>{prose}\
         <div class=scroll><table><tr><td><a href=a>KEEPf</a><td>1<tr><td>b<td>2</table></div>\
         </div></article><div id=comments><p>DROP, nice.</div><div><a href=a>DROP</a></div>"
    ));
}

#[test]
fn a_page_that_is_no_article_keeps_its_body_with_or_without_prose_above_it() {
    for (box_class, part) in [
        ("faq", "<h3><button>KEEP#?</button></h3><div>See <a href=a>the page of KEEP#</a>.</div>"),
        ("card popular", "<b>9</b><div class=card-footer>KEEP#</div><a href=a>Start a trial</a>"),
        ("contact sidebar", "<a href=mailto:a>KEEP#@example.org</a>"),
        ("links", "<ul><li><a href=a>A guide to KEEP#</a></ul>"),
        ("comment reply", "<a href=a>bob</a><div>Try KEEP#.</div><a href=a>Quote this post</a>"),
        ("chapter", "<h2><a class=header href=#a>KEEP#</a></h2><p>As mdBook writes it."),
        ("menu-item", "<b>KEEP#</b> <span>9</span>"),
        ("part", "<div id=navigation><h2>Navigation</h2><p>KEEP# is set here.</div>"),
    ] {
        let part = |n: char| {
            format!("<div class='{box_class}'>{}</div>", part.replace('#', &n.to_string()))
        };
        let parts: String = ('a'..='e').map(part).collect();
        for prose in [String::new(), PROSE.repeat(5)] {
            assert_body(&format!("<h1>KEEPz</h1><div class=text>{prose}</div><div>{parts}</div>"));
        }
    }
}

fn counts<'a>(texts: impl Iterator<Item = &'a str>) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for word in texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric())) {
        *counts.entry(word.to_lowercase()).or_default() += usize::from(!word.is_empty());
    }
    counts
}

/// Our words are those of the passages' text, repeated lead-ins and column names included, and of
/// each heading once. A word counts as often as it occurs.
#[test]
#[ignore = "needs ../shared/files"]
fn saved_pages_give_their_articles_words_and_few_others() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/files/html");
    for name in ["firefox-nightly-blog", "gitlab-blog", "mozilla-1", "v8-blog", "wikipedia"] {
        let file =
            |ending| std::fs::read_to_string(folder.join(format!("{name}.{ending}"))).unwrap();
        let expected = dom_query::Document::from(file("expected.html").replace('<', " <")).text();
        let passages = read("a.html", file("html")).unwrap();
        let headings: BTreeSet<_> = passages.iter().flat_map(|it| it.title.split(": ")).collect();
        let ours = counts(passages.iter().map(|it| it.text.as_str()).chain(headings));
        let theirs = counts([&*expected].into_iter());
        let shared: usize =
            ours.iter().map(|(word, &n)| n.min(*theirs.get(word).unwrap_or(&0))).sum();
        let [kept, right] =
            [theirs, ours].map(|it| shared as f64 / it.values().sum::<usize>() as f64);
        println!("{name}: {kept:.3} of the article is kept, and {right:.3} of ours is the article");
        assert!(kept >= 0.95 && right >= 0.9, "{name}");
    }
}
