//! The `display` and `visibility` that a page's own styles give an element, on a wide screen.
//!
//! `simplecss` matches selectors. Its reader of sheets is not used, because it passes over
//! `@media`, and drops the rest of a rule at a value such as `calc()`.

use simplecss::{Element, Selector};

/// The rules that hide or show.
#[derive(Default)]
pub struct Sheet<'a>(Vec<(Selector<'a>, Vec<Declaration>)>);

#[derive(Clone, Copy, PartialEq)]
enum Property {
    Display,
    Visibility,
}

#[derive(Clone, Copy)]
struct Declaration {
    property: Property,
    hides: bool,
    is_important: bool,
}

impl<'a> Sheet<'a> {
    /// Adds the rules of a sheet that has been through [`without_comments`].
    pub fn add(&mut self, css: &'a str) {
        // The heads of the blocks that are open, and how many of them do not apply.
        let (mut heads, mut inactive) = (Vec::<(&str, bool)>::new(), 0);
        for piece in css.split_inclusive(['{', '}']) {
            let (body, head) = match piece.strip_suffix('{') {
                Some(text) => {
                    text.rsplit_once(';').map_or(("", Some(text)), |it| (it.0, Some(it.1)))
                }
                None => (piece.trim_end_matches('}'), None),
            };
            if let (Some(&(selectors, _)), 0) = (heads.last(), inactive) {
                self.add_rule(selectors, body);
            }
            match head.map(str::trim) {
                Some(head) => {
                    let is_nested = heads.last().is_some_and(|(it, _)| !it.starts_with('@'));
                    let is_inactive = is_nested || !applies(head);
                    inactive += usize::from(is_inactive);
                    heads.push((head, is_inactive));
                }
                None => inactive -= heads.pop().map_or(0, |(_, was)| usize::from(was)),
            }
        }
    }

    fn add_rule(&mut self, selectors: &'a str, body: &str) {
        let declarations: Vec<_> = declarations(body).collect();
        if !declarations.is_empty() {
            let selectors = selectors.split(',').filter_map(|it| Selector::parse(it.trim()));
            self.0.extend(selectors.map(|selector| (selector, declarations.clone())));
        }
    }

    /// For `display` and `visibility`, whether the cascade hides `element`, if it sets them at all.
    pub fn hides(&self, element: &impl Element, style: &str) -> [Option<bool>; 2] {
        let matched = self.0.iter().filter(|(selector, _)| selector.matches(element));
        let mut weighed: Vec<_> = matched
            .flat_map(|(selector, all)| all.iter().map(|&it| (it, selector.specificity())))
            .collect();
        weighed.extend(declarations(&without_comments(style)).map(|it| (it, [u8::MAX; 3])));
        [Property::Display, Property::Visibility].map(|property| {
            let own = weighed.iter().filter(|(it, _)| it.property == property);
            own.max_by_key(|(it, weight)| (it.is_important, weight)).map(|(it, _)| it.hides)
        })
    }
}

/// Old pages wrap a sheet in HTML's comment marks, which CSS passes over.
pub fn without_comments(css: &str) -> String {
    let (mut kept, mut rest) = (String::new(), css);
    while let Some((before, comment)) = rest.split_once("/*") {
        kept += before;
        rest = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    (kept + rest).replace("<!--", "").replace("-->", "")
}

/// Whether a list of media queries holds for a wide screen.
pub fn is_for_screens(media: &str) -> bool {
    let holds = |word: &str| {
        matches!(word, "" | "only" | "all" | "screen" | "and" | "min-width")
            || word.starts_with(|c: char| c.is_ascii_digit())
    };
    let is_break = |c: char| c.is_whitespace() || "():".contains(c);
    media.to_lowercase().split(',').any(|query| query.split(is_break).all(holds))
}

fn applies(head: &str) -> bool {
    match head.strip_prefix("@media") {
        Some(media) => is_for_screens(media),
        None if head.starts_with("@supports") => !head.contains("not "),
        None => !head.starts_with('@') || head.starts_with("@layer"),
    }
}

fn declarations(body: &str) -> impl Iterator<Item = Declaration> {
    body.split(';').filter_map(|declaration| {
        let declaration = declaration.to_ascii_lowercase();
        let (name, value) = declaration.split_once(':')?;
        let property = match name.trim() {
            "display" => Property::Display,
            "visibility" => Property::Visibility,
            _ => return None,
        };
        let (value, priority) = value.split_once('!').unwrap_or((value, ""));
        let hides = match value.trim() {
            "none" | "hidden" | "collapse" => true,
            "inherit" | "unset" if property == Property::Visibility => return None,
            _ => false,
        };
        Some(Declaration { property, hides, is_important: priority.trim() == "important" })
    })
}
