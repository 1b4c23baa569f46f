//! Tables read from files and from memory.

mod common;
mod dialects;
mod lines;
mod refusals;
mod sources;
mod times;
