//! What a site puts around each of its pages, as its markup names it.

use dom_query::NodeRef;

use super::blocks::HEADINGS;
use super::dom::{holds, is, is_among, is_within, remove_where};
use super::size::{Size, Sizes};

const ROLES: &str = "navigation menu menubar search contentinfo alertdialog";
/// Words of a class or an id that mark furniture on any page.
const OF_SITE: &str = "nav navbar navigation navheader navfooter topnav sidenav breadcrumb \
    breadcrumbs pagination pager footer printfooter skip skiplink jump editsection sr-only \
    visually-hidden visuallyhidden screen-reader-text";
/// Words that do so on a box of links. A café has a menu too.
const OF_LINKS: &str = "menu mainmenu header masthead topbar toolbar sidebar share sharing social";
/// Words that do so beside one of `NOTICES`, since a page may be about cookies.
const CONSENT: &str = "cookie cookies consent gdpr onetrust";
const NOTICES: &str = "banner bar notice consent popup modal dialog notification sdk message";
/// Words for what interrupts or follows an article.
const INSERTS: &str = "share sharing sharedaddy related recommended trending promo sponsored ad \
    ads advert advertisement newsletter subscribe popup teaser outbrain taboola";
/// Words for what stands around one, and on another page may be its own matter.
const SURROUNDINGS: &str = "menu sidebar widget banner masthead toolbar social popular sponsor \
    signup login modal cookie cookies tags bio copyright cta comment comments commentlist \
    disqus respond replies";

/// Removes menus, the site's footer and notices about cookies. What is most of a page, or holds
/// its title, is none of these, whatever it is called.
pub fn remove_site(body: NodeRef, sizes: &Sizes) {
    let page = sizes.of(body);
    remove_where(body, |node| {
        let size = sizes.of(node);
        let is_most = size.all * 10 > page.all * 9 || size.unlinked() * 2 > page.unlinked() + 400;
        size.all > 0
            && node.is_element()
            && !is_most
            && is_of_site(node, size)
            && !node.descendants_it().any(is_main)
            && (is(node, "nav") || !holds(node, "h1"))
    });
}

fn is_of_site(node: NodeRef, size: Size) -> bool {
    let is_outermost = || !is_within(node, "article section main blockquote figure li table");
    if is(node, "nav") || has_role(node, ROLES) || (is(node, "footer") && is_outermost()) {
        return true;
    }
    let words = words(node, size);
    let has = |names| words.iter().any(|word| is_among(word, names));
    let is_notice = has(CONSENT) && (has(NOTICES) || has_role(node, "dialog"));
    let is_edge = (is(node, "header aside") && is_outermost()) || has_role(node, "banner");
    // The foot of a card or a table holds its price or its total.
    let is_own_foot = is(node, "footer") || has("card panel table modal blockquote plan price");
    is_notice || (has(OF_SITE) && !is_own_foot) || (size.is_links() && (is_edge || has(OF_LINKS)))
}

pub fn is_main(node: NodeRef) -> bool {
    is(node, "main") || has_role(node, "main")
}

pub fn is_insert(node: NodeRef, size: Size) -> bool {
    words(node, size).iter().any(|word| is_among(word, INSERTS))
}

pub fn is_surrounding(node: NodeRef, size: Size) -> bool {
    is(node, "form footer")
        || has_role(node, "banner complementary dialog")
        || node.attr("aria-hidden").is_some_and(|it| &*it == "true")
        || words(node, size).iter().any(|word| is_among(word, SURROUNDINGS))
}

/// Whether it says who wrote an article, or when.
pub fn is_byline(node: NodeRef) -> bool {
    let is_marked = |name| {
        let value = node.attr(name).unwrap_or_default().to_lowercase();
        ["byline", "author", "dateline"].iter().any(|it| value.contains(it))
    };
    is(node, "time address")
        || ["class", "rel", "itemprop"].into_iter().any(is_marked)
        || (node.is_text() && node.text().trim_start().starts_with("By "))
}

fn has_role(node: NodeRef, roles: &str) -> bool {
    node.attr("role").is_some_and(|role| is_among(&role, roles))
}

/// Each class and id, and the words in them. Code's classes name its tokens, and a manual's ids
/// are made from its headings, so those are left out.
fn words(node: NodeRef, size: Size) -> Vec<String> {
    let heading = node.parent().filter(|_| is(node, "a")).unwrap_or(node);
    if is(node, "main tr td th dt dd code") || is(heading, HEADINGS) {
        return Vec::new();
    }
    let id = node.id_attr().filter(|id| size.is_links() || !is_named_after_heading(node, id));
    let names = format!("{} {}", node.class().unwrap_or_default(), id.unwrap_or_default());
    // These tell of a state or a subject, as in `has-sidebar` and `tag-cookies`.
    let is_name = |name: &&str| {
        let first = name.split(['-', '_']).next().unwrap_or_default();
        !is_among(first, "has with no is tag category") && !name.contains([':', '[', '.'])
    };
    let mut words = Vec::new();
    for name in names.split_whitespace().filter(is_name).map(hyphenated) {
        words.extend(name.split(['-', '_']).filter(|it| !it.is_empty()).map(String::from));
        words.push(name);
    }
    if !words.is_empty() && is(node, "span a") && is_within(node, "pre code") {
        words.clear();
    }
    words
}

/// `siteFooter` as `site-footer`.
fn hyphenated(name: &str) -> String {
    let mut spaced = String::new();
    for c in name.chars() {
        let starts_word = c.is_uppercase() && spaced.ends_with(char::is_lowercase);
        spaced.extend(starts_word.then_some('-').into_iter().chain([c]));
    }
    spaced.to_lowercase()
}

fn is_named_after_heading(section: NodeRef, id: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let heading = section.children_it(false).find(|&it| is(it, HEADINGS));
    heading.is_some_and(|it| letters(&it.text()) == letters(id))
}
