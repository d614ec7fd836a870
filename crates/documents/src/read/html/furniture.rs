//! What a site puts around each of its pages, as its markup names it.

use dom_query::NodeRef;

use super::blocks::HEADINGS;
use super::dom::{holds, is, is_among, is_within};

const ROLES: &str = "navigation menu menubar search contentinfo alertdialog";
/// Words of a class or an id that mark furniture on any page.
const OF_SITE: &str = "nav navbar navigation navheader navfooter topnav sidenav mainmenu \
    breadcrumb breadcrumbs pagination pager footer printfooter skip skiplink jump editsection \
    sr-only visually-hidden visuallyhidden screen-reader-text";
/// Words that do so beside one of `NOTICES`, since a page may be about cookies.
const CONSENT: &str = "cookie cookies consent gdpr onetrust";
const NOTICES: &str = "banner bar notice consent popup modal dialog notification law sdk message";
/// Words that do so around an article, and elsewhere may mark the page's own matter.
const OF_ARTICLE: &str = "menu sidebar widget banner masthead toolbar share sharing sharedaddy \
    social related recommended popular trending promo sponsor sponsored ad ads advert \
    advertisement newsletter subscribe signup login popup modal cookie cookies tags byline bio \
    copyright cta teaser outbrain taboola";
const COMMENTS: &str = "comment comments commentlist disqus respond replies";

/// Whether it is a menu, a site's footer or a notice about cookies.
pub fn is_of_site(node: NodeRef) -> bool {
    let is_of_content = || is_within(node, "article section main blockquote figure li table");
    if is(node, "nav") || node.attr("role").is_some_and(|role| is_among(&role, ROLES)) {
        return true;
    }
    if is(node, "footer") {
        return !is_of_content();
    }
    let words = words(node);
    let has = |names| words.iter().any(|word| is_among(word, names));
    let is_notice = words.iter().any(|it| is_among(it, CONSENT))
        && (has(NOTICES) || node.attr("role").is_some_and(|role| &*role == "dialog"));
    // The foot of a card or a table holds its price or its total.
    let is_own_foot = words.iter().any(|it| is_among(it, "card panel table modal blockquote"));
    is_notice || (has(OF_SITE) && !is_own_foot)
}

/// Whether it is named as what surrounds or interrupts an article.
pub fn is_of_article(node: NodeRef) -> bool {
    is(node, "form footer")
        || node.attr("role").is_some_and(|role| is_among(&role, "banner complementary dialog"))
        || node.attr("aria-hidden").is_some_and(|it| &*it == "true")
        || words(node).iter().any(|word| is_among(word, OF_ARTICLE))
}

pub fn is_comments(node: NodeRef) -> bool {
    words(node).iter().any(|word| is_among(word, COMMENTS))
}

/// Each class and id, and the words in them. Code's classes name its tokens, and a manual's ids
/// are made from its headings, so those are left out.
fn words(node: NodeRef) -> Vec<String> {
    if !node.is_element() || is(node, "html body main tr td th dt dd code") || is(node, HEADINGS) {
        return Vec::new();
    }
    let is_section = || is(node, "section") || node.has_class("section");
    let id =
        node.id_attr().filter(|id| !id.is_empty() && !(is_section() && is_named_after(node, id)));
    let names = format!("{} {}", node.class().unwrap_or_default(), id.unwrap_or_default());
    // These tell of a state or a subject, as in `has-sidebar` and `tag-cookies`.
    let is_name = |name: &&str| {
        let first = name.split(['-', '_']).next().unwrap_or_default();
        !is_among(first, "has with no is tag category") && !name.contains([':', '[', '.'])
    };
    let mut words = Vec::new();
    for name in names.split_whitespace().filter(is_name) {
        let mut spaced = String::new();
        for c in name.chars() {
            let starts_word = c.is_uppercase() && spaced.ends_with(char::is_lowercase);
            spaced.extend(starts_word.then_some('-').into_iter().chain([c]));
        }
        let name = spaced.to_lowercase();
        words.extend(name.split(['-', '_']).filter(|it| !it.is_empty()).map(String::from));
        words.push(name);
    }
    if !words.is_empty() && is(node, "span a") && is_within(node, "pre code") {
        words.clear();
    }
    words
}

fn is_named_after(section: NodeRef, id: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let heading = section.children_it(false).find(|&it| is(it, HEADINGS));
    heading.is_some_and(|it| letters(&it.text()) == letters(id)) && !holds(section, "form")
}
