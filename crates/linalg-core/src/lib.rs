//! Vector maths chosen at run time, and dense factorisations.
//!
//! A formula is written once against [`Real`] and runs on a float or on eight lanes. [`with_lanes!`] compiles
//! its argument for each instruction set and picks one at run time. The cost: everything it calls must be
//! `#[inline(always)]`, or it runs correctly but without the vector instructions.

mod backend;
mod conjugate;
mod dual;
mod elementary;
mod faer_backend;
mod lanes;
#[cfg(feature = "lapack")]
mod lapack_backend;
mod matrix;
mod real;
mod small;
mod symmetric;

pub use backend::{Backend, Tridiagonal, backends};
pub use conjugate::conjugate_gradients;
pub use dual::Dual;
pub use elementary::{LogProduct, normal_cdf_and_density, polynomial};
#[doc(hidden)]
pub use fearless_simd;
pub use lanes::{Block, LANES, Lanes, Vector};
pub use matrix::Matrix;
pub use real::Real;
pub use small::{TILE, factorise_lanes, solve_back_lanes};
pub use symmetric::{Eigen, correlate_noise, lower_root, solve_upper, subtract_gram};
