//! Servo's CSS selectors, over a [`Tree`]. One on a state, such as `:hover`, matches nothing.

use std::fmt;

use cssparser::ToCss;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
    SelectorCaches,
};
use selectors::matching::{ElementSelectorFlags, matches_selector};
use selectors::parser::{NonTSPseudoClass, PseudoElement, SelectorParseErrorKind};
use selectors::{OpaqueElement, SelectorImpl};

use super::tree::{Element, Tree};

pub type Selector = selectors::parser::Selector<Html>;

/// The selectors of a list that can be read.
pub fn parse_list(list: &str) -> Vec<Selector> {
    cssparser::Parser::new(list)
        .parse_comma_separated_ignoring_errors(|it| Selector::parse(&Html, it))
}

pub struct Matcher<'a>(&'a Tree, SelectorCaches);

impl<'a> Matcher<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self(tree, SelectorCaches::default())
    }

    pub fn matches(&mut self, selector: &Selector, element: usize) -> bool {
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut self.1,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        matches_selector(selector, 0, None, Node(self.0, element), &mut context)
    }
}

#[derive(Clone, Debug)]
pub struct Html;

impl SelectorImpl for Html {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = Name;
    type PseudoElement = Name;
}

impl selectors::Parser<'_> for Html {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_non_ts_pseudo_class(
        &self,
        name: &str,
    ) -> Result<Name, cssparser::ParseError<Self::Error>> {
        Ok(name.into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name(String);

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// Only a Bloom filter reads it, and there is none.
impl precomputed_hash::PrecomputedHash for Name {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

impl PseudoElement for Name {}

impl NonTSPseudoClass for Name {
    fn is_active_or_hover(&self) -> bool {
        false
    }
    fn is_user_action_state(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
struct Node<'a>(&'a Tree, usize);

impl<'a> Node<'a> {
    fn element(self) -> &'a Element {
        &self.0.elements[self.1]
    }

    fn at(self, place: Option<usize>) -> Option<Self> {
        Some(Self(self.0, place?))
    }
}

impl selectors::Element for Node<'_> {
    type Impl = Html;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.element())
    }

    fn parent_element(&self) -> Option<Self> {
        self.at(self.element().parent)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.at(self.element().previous)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.at(self.element().next)
    }

    fn first_element_child(&self) -> Option<Self> {
        let next = self.0.elements.get(self.1 + 1)?;
        self.at((next.parent == Some(self.1)).then_some(self.1 + 1))
    }

    fn has_local_name(&self, name: &Name) -> bool {
        **self.element().tag.name == *name.0.as_bytes()
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.element().tag.name == other.element().tag.name
    }

    fn attr_matches(
        &self,
        _: &NamespaceConstraint<&Name>,
        name: &Name,
        test: &AttrSelectorOperation<&Name>,
    ) -> bool {
        self.element().attribute(&name.0).is_some_and(|value| test.eval_str(value))
    }

    fn has_id(&self, id: &Name, _: CaseSensitivity) -> bool {
        self.element().attribute("id") == Some(&id.0)
    }

    fn has_class(&self, name: &Name, _: CaseSensitivity) -> bool {
        self.element()
            .attribute("class")
            .is_some_and(|all| all.split_ascii_whitespace().any(|it| it == name.0))
    }

    fn match_non_ts_pseudo_class(&self, state: &Name, _: &mut MatchingContext<Html>) -> bool {
        matches!(state.as_ref(), "checked" | "disabled")
            && self.element().attribute(&state.0).is_some()
    }

    fn is_empty(&self) -> bool {
        self.element().tag.span.end == self.element().end.start
    }

    fn is_root(&self) -> bool {
        self.element().is("html")
    }

    // There are no namespaces, shadow trees or pseudo-elements.
    fn is_html_element_in_html_document(&self) -> bool {
        true
    }
    fn has_namespace(&self, _: &Name) -> bool {
        true
    }
    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }
    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }
    fn is_html_slot_element(&self) -> bool {
        false
    }
    fn imported_part(&self, _: &Name) -> Option<Name> {
        None
    }
    fn is_part(&self, _: &Name) -> bool {
        false
    }
    fn has_custom_state(&self, _: &Name) -> bool {
        false
    }
    fn is_link(&self) -> bool {
        false
    }
    fn is_pseudo_element(&self) -> bool {
        false
    }
    fn match_pseudo_element(&self, _: &Name, _: &mut MatchingContext<Html>) -> bool {
        false
    }
    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}
    fn add_element_unique_hashes(&self, _: &mut selectors::bloom::BloomFilter) -> bool {
        false
    }
}
