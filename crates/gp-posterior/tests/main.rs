//! All tests of the crate, in one binary so that they link once.

mod common;
mod dense;
mod departures;
mod fast_solvers;
mod latent;
mod observation_model;
mod open_solvers;
mod outside;
mod questions;
mod vecchia;
