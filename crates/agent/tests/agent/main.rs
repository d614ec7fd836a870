//! The methods, played against a scripted model.

mod methods;
mod metrics;
mod packs;
mod repair;
mod script;
