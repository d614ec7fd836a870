//! The methods, played against a scripted model.

mod card;
mod dialogue;
mod limits;
mod methods;
mod metrics;
mod packs;
mod program;
mod repair;
mod script;
