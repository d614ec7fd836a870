//! CAFE's method: a [dialogue](crate::dialogue) that opens with a plan, and may ask a critic.

use crate::MethodInfo;
pub(crate) use crate::dialogue::{Dialogue as Section, play};

pub const INFO: MethodInfo = MethodInfo {
    name: "feedback",
    label: "With a critic",
    description: "On the way it may ask a critic, which is the same model, for advice.",
    has_critic: true,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/feedback.toml");
