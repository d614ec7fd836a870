//! The methods, played against a scripted model.

mod brief;
mod card;
mod dialogue;
mod evidence;
mod limits;
mod methods;
mod metrics;
mod packs;
mod program;
mod repair;
mod script;
mod tables;
