//! Reading each format, and folders.

// They read files.
#![cfg(not(target_arch = "wasm32"))]

mod articles;
mod corpus;
mod hidden;
mod html;
mod markdown;
mod office;
mod pdf;
mod pdf_layout;
mod records;
mod sheets;
mod tables;
mod word;
