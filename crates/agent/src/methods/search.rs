//! Search-R1's method, which is also Dr. Zero's solver: the [dialogue](crate::dialogue) as it is.

use crate::MethodInfo;
pub(crate) use crate::dialogue::{Dialogue as Section, play};

pub const INFO: MethodInfo = MethodInfo {
    name: "search",
    label: "Think and search",
    description: "With no plan, it thinks, searches and reads until it can answer.",
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/search-tags.toml");
