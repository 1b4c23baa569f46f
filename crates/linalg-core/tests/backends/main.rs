//! The dense backends and the vector lanes, each against a plainer reference.

mod factorisations;
mod lanes;
