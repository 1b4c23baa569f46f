//! The built-in likelihoods, an outside one, and the conformance kit.

mod builtin;
mod conformance;
mod skewed;
