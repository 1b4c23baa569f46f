//! Responses, and the evidence against exact solvers.

mod case;
mod evidence;
mod responses;
