//! The estimated evidence.
