//! Web pages and Markdown, from their bytes to their passages.

use hopscotch_documents::Corpus;

use crate::repository;

const MARKDOWN: &str = "---\ntitle: 'A' # b\ntags: [c, d]\ne:\n  - f: g\n---\n# H {#i}\n\n(j)=\n\
    | k | l |\n|-|-|\n| [m]({% n \"o\" %}) | ![p](data:q;base64,cg==) |\n\n1. s[^t] [[u|v]]\n   - <w> %%x%%\n\n\
    ```{note} y\n:z: a\n{ref}`b <c>` {{ page.e }}\n```\n!!! d \"e\"\n    {% comment %}f{% endcomment %}\n\n\
    <details><summary>g</summary><!-- h --></details>\n\n[^t]: {{< i title=\"j\" >}}\n";
const HTML: &str = "<meta charset=koi8-r><nav>a</nav><dl><dt>b<dd><ol type=i start=3><li>c<sup>2</sup></dl>\
    <table><caption>d<tr><th rowspan=2>e<th colspan=2>f<tr><td>g<td style='font-size:0'>h</table><pre>i</pre>";

pub fn html(bytes: &[u8]) -> bool {
    Corpus::new().add("fuzz.html", bytes).is_ok()
}

pub fn html_seeds() -> Vec<Vec<u8>> {
    let sample = |name| {
        std::fs::read_to_string(repository("crates/documents/tests/documents/samples").join(name))
    };
    let prose = "<p>A paragraph that is long enough, with its commas, to be taken for the prose of an article about rivers.";
    let article = format!("<article><h1>a</h1><time>b</time>{}</article>{HTML}", prose.repeat(6));
    let hidden = sample("hidden.txt").unwrap();
    let harbour = sample("harbour.html").unwrap();
    hidden.lines().chain([HTML, &article, &harbour]).map(Vec::from).collect()
}

pub fn markdown(bytes: &[u8]) -> bool {
    Corpus::new().add("fuzz.md", bytes).is_ok()
}

pub fn markdown_seeds() -> Vec<Vec<u8>> {
    vec![MARKDOWN.into(), "+++\na = [\n\"b\",\n]\n[c]\nd = 1\n+++\n:::tip[e]\nf\n: g\n:::".into()]
}
