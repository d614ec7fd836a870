//! Recipes and whole runs, on the tiny models.

mod faults;
mod memory;
mod recipes;
mod storage;
mod support;
