use crate::corpus::{assert_refused, read, titles_and_texts};
use crate::html::{assert_texts, text};

#[test]
fn a_passage_has_all_the_headings_above_it() {
    let markdown = "Offices\n===\n## Oskby {#oskby}\n### Hours\nFrom 10:15.\n```sh\n# no heading\n```\n\n\
                    GET /desks/{id}\n---\nOne desk.";
    assert_eq!(
        titles_and_texts(&read("a.md", markdown).unwrap()),
        [
            ("Offices: Oskby: Hours", "From 10:15.\n# no heading"),
            ("Offices: GET /desks/{id}", "One desk.")
        ]
    );
}

#[test]
fn tables_and_lists_keep_their_structure() {
    assert_texts(
        "a.md",
        &[
            (
                "| Cabin | Deposit |\n|--|--:|\n| **Sorrel** | 291 |\n| a \\| b | one<br>two |",
                "Cabin: Sorrel; Deposit: 291\nCabin: a | b; Deposit: one two",
            ),
            ("<table><tr><th>Cabin<th>Beds<tr><td>Fir<td>3</table>", "Cabin: Fir; Beds: 3"),
            ("Bring:\n\n3. oil\n   - a can\n4. twine", "Bring:\n3. oil\n  - a can\n4. twine"),
            ("- [x] paid\n- [ ] sent", "- [x] paid\n- [ ] sent"),
            ("Done\n:smile: today\n\n```\n+ added\n```", "Done :smile: today\n+ added"),
            ("<div\n  class=a\n>\nKept</div>", "Kept"),
            ("Sluice\n: A gate.", "- Sluice: A gate."),
            ("It costs ~~40~~ 50.[^a]\n\n[^a]: In May.", "It costs ~~40~~ 50.[a]\n- [a]: In May."),
        ],
    );
    let folded = "<details><summary>Is it free?</summary>\n\n*Yes*.\n\n</details>\n\nAsk us.";
    assert_eq!(
        titles_and_texts(&read("faq.md", folded).unwrap()),
        [("faq: Is it free?", "Yes."), ("faq", "Ask us.")]
    );
}

#[test]
fn addresses_base64_and_frames_are_not_text() {
    let picture =
        "iVBORw0KGgoAAAANSUhEUgAAAFAAAABQCAIAAAABc2X6AABLYElEQVR4nAADQPy/AB5uSVKQG2X/+18bCcVM";
    let wrapped = "TR9VwrjVb2B8h+T6+0qUPRfGKDc1/7BGyWg0DtCmQh3X/DNVRDOjm0564WCnM92t6j1zIFZwO44e";
    assert_texts(
        "a.md",
        &[
            (&format!("Pears.\n\n![][1]\n\n[1]: <data:image/png;base64,{picture}>"), "Pears."),
            (&format!("![A pear](data:image/png;base64,{picture}) ![image.png](a.png)"), "A pear"),
            (&format!("<img alt='A pear' src='data:image/png;base64,{picture}'>"), "A pear"),
            (
                &format!("```\ndata:image/png;base64,{picture}\n{wrapped}\n```"),
                "data:image/png;base64,",
            ),
            ("[A map](https://no.example \"no\") <iframe src=no>no</iframe>", "A map"),
            ("See [[Suppliers|the list]] and [[Canal]].![[no.png]]", "See the list and Canal."),
            ("Cited [[1]](https://no.example).", "Cited [1]."),
            (
                "Write to <ada@example.org> about <file-name>.",
                "Write to ada@example.org about <file-name>.",
            ),
        ],
    );
}

#[test]
fn front_matter_gives_the_title_and_fields_to_search() {
    let yaml = "---\ntitle: \"Kestrel: a plan\"\n# no\naliases: [Bluebird, 'B']\ntags:\n  - canal # no\n  \
                - sluice\nlayout: no\nredirect_from:\n  - /no/\nowner:\n  name: Tansy\nnote: >\n  Due\n  soon.\n\
                deadline: 2031-04-09\n---\nBody.";
    let toml = "+++\ntitle = 'Kestrel: a plan'\naliases = [\"Bluebird\", \"B\"]\ntags = [\n  \"canal\", # no\n  \
                \"sluice\"\n]\nweight = 3\n[owner]\nname = \"Tansy\"\n+++\nBody.";
    let shared = "aliases: Bluebird, B\ntags: canal, sluice\nowner: name: Tansy";
    for (markdown, rest) in [(yaml, "\nnote: Due soon.\ndeadline: 2031-04-09"), (toml, "")] {
        assert_eq!(
            titles_and_texts(&read("a.md", markdown).unwrap()),
            [("Kestrel: a plan", format!("{shared}{rest}\nBody.").as_str())]
        );
    }
    assert_texts(
        "a.md",
        &[
            ("---\n\nA rule, and prose.\n\n---\n\nMore.", "A rule, and prose.\nMore."),
            ("One.\n\n---\ntwo: three\n\n---\nFour.", "One.\ntwo: three\nFour."),
        ],
    );
}

#[test]
fn a_sites_source_gives_the_words_that_the_site_shows() {
    assert_texts(
        "a.md",
        &[
            (
                "Ask [HR]({% page \"/no/\" %}) in {% channel \"people-ops\" %}.",
                "Ask HR in people-ops.",
            ),
            ("[One]({{ site.url }}/no) [two]({{< relref \"no.md\" >}})", "One two"),
            (
                "{% include \"no.html\"\nsteps: no %}\n{% comment %}no{% endcomment %}{# no #}One",
                "One",
            ),
            ("{%-comment-%}no{%-endcomment-%}One{% if a == \"no\" %} two{% endif %}", "One two"),
            ("{{< hint type=\"no\" title=\"Mind\" >}}\nthe gap.\n{{</ hint >}}", "Mind the gap."),
            (
                "`{% if a %}` {% raw %}{% for b %}{% endraw %} Dear {{name}}",
                "{% if a %} {% for b %} Dear {{name}}",
            ),
            ("---\nfee: 40\n---\nPay {{ page.fee }}.\n{: .no}", "fee: 40\nPay 40."),
            (
                "(no)=\n% no\n````{card} One\n:link: no\n[Two](no)\n```\n*three*\n```\n````",
                "One\nTwo\n*three*",
            ),
            (
                ":::{note}\nSee {ref}`the rules <no>`.\n:::\n\n```{r}\nx <- *a*\n```",
                "See the rules.\nx <- *a*",
            ),
            (
                ":::tip[One]\nTwo\n:::\n!!! note \"Three\"\n    [Four](no)\n\nFive",
                "One\nTwo\nThree\nFour\nFive",
            ),
        ],
    );
}

#[test]
fn bombs_are_refused_and_unclosed_marks_are_read() {
    assert_refused("a.md", "> - ".repeat(20_000) + "x", "a.md", "more than 1,024 deep");
    let sparse = "|a".repeat(600) + "\n" + &"|-".repeat(600) + &"\na".repeat(600);
    assert_refused("a.md", sparse, "a.md", "lack over 250,000 cells");
    assert!(text("a.md", "{% {{ {# a<!-- ".repeat(5000) + "The end.").ends_with("The end."));
}
