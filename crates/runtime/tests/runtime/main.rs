//! The parts wired together, on tiny random models.

mod asking;
mod models;
mod sample;
mod scheduling;
mod searching;
