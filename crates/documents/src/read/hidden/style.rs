//! The properties by which CSS hides things.

use super::css::pixels;

/// A question about an element, which one or more properties answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Property {
    Undisplayed,
    Invisible,
    Transparent,
    NoFontSize,
    NoHeight,
    NoMaxHeight,
    NoWidth,
    NoMaxWidth,
    Clipped,
    OffScreen,
    Positioned,
    Indented,
    Animated,
}

#[derive(Clone, Copy)]
pub struct Declaration {
    property: Property,
    holds: bool,
    is_important: bool,
}

/// For each property, the weight and the answer of the declaration that wins so far.
#[derive(Clone, Default)]
pub struct Style([Option<(Weight, bool)>; Property::Animated as usize + 1]);

type Weight = (bool, [u32; 3]);

impl Style {
    /// Of two with one weight, the later wins.
    pub fn declare(&mut self, declarations: &[Declaration], specificity: [u32; 3]) {
        for it in declarations {
            let (best, weight) =
                (&mut self.0[it.property as usize], (it.is_important, specificity));
            if best.is_none_or(|(best, _)| best <= weight) {
                *best = Some((weight, it.holds));
            }
        }
    }

    /// `None` if it is not set.
    pub fn get(&self, property: Property) -> Option<bool> {
        self.0[property as usize].map(|(_, holds)| holds)
    }

    pub fn is(&self, property: Property) -> bool {
        self.get(property) == Some(true)
    }

    /// Whether it has a box that cannot be seen. One that moves is waiting to fade or slide in.
    pub fn is_concealed(&self) -> bool {
        use Property::*;
        let has_no_size =
            [NoHeight, NoMaxHeight, NoWidth, NoMaxWidth].iter().any(|&it| self.is(it));
        let is_away = (self.is(OffScreen) && self.is(Positioned)) || self.is(Indented);
        (self.is(Transparent) || (has_no_size && self.is(Clipped)) || is_away) && !self.is(Animated)
    }
}

/// Those of a rule's body or a `style` attribute that matter, the last of each kind.
pub fn declarations(body: &str) -> Vec<Declaration> {
    let mut found: Vec<Declaration> = Vec::new();
    for declaration in body.to_ascii_lowercase().split(';') {
        let Some((name, value)) = declaration.split_once(':') else { continue };
        let (value, priority) = value.split_once('!').unwrap_or((value, ""));
        let Some((property, holds)) = answer(name.trim(), value.trim()) else { continue };
        let is_important = priority.trim() == "important";
        found.retain(|it| (it.property, it.is_important) != (property, is_important));
        found.push(Declaration { property, holds, is_important });
    }
    found
}

fn answer(name: &str, value: &str) -> Option<(Property, bool)> {
    use Property::*;
    let length = pixels(value.split('/').next()?.trim_end_matches('%'));
    let (is_zero, is_far) = (length == Some(0.0), length.is_some_and(|it| it <= -999.0));
    let is_relative = value.ends_with('%') || (value.ends_with("em") && !value.ends_with("rem"));
    Some(match name {
        "display" => (Undisplayed, value == "none"),
        _ if matches!(value, "inherit" | "unset") => return None,
        "visibility" => (Invisible, matches!(value, "hidden" | "collapse")),
        "opacity" => (Transparent, is_zero),
        "font-size" if is_relative && !is_zero => return None,
        "font-size" | "font" => (NoFontSize, is_zero),
        "height" => (NoHeight, is_zero),
        "max-height" => (NoMaxHeight, is_zero),
        "width" => (NoWidth, is_zero),
        "max-width" => (NoMaxWidth, is_zero),
        "overflow" | "overflow-x" | "overflow-y" => (Clipped, matches!(value, "hidden" | "clip")),
        "left" | "top" if is_far => (OffScreen, true),
        "left" => (OffScreen, false),
        "position" => (Positioned, value != "static"),
        "text-indent" => (Indented, is_far),
        "transition"
        | "transition-property"
        | "animation"
        | "animation-name"
        | "transform"
        | "will-change" => (Animated, value != "none"),
        _ => return None,
    })
}
