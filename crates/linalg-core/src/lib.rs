//! Vector maths chosen at run time, and dense factorisations.
//!
//! A formula is written once against [`Real`] and runs on a float or on eight lanes. [`with_lanes!`] compiles
//! its argument for each instruction set and picks one at run time. The cost: everything it calls must be
//! `#[inline(always)]`, or it runs correctly but without the vector instructions.
//!
//! ```
//! use linalg_core::{Block, Real, Vector, with_lanes};
//!
//! #[inline(always)]
//! fn bell<R: Real>(x: R) -> R {
//!     (x * x * -0.5).exp()
//! }
//!
//! let places = Block([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
//! let heights = with_lanes!(zero => bell(zero.load(&places)).block());
//! assert!((heights.0[2] - f64::exp(-2.0)).abs() < 1e-14);
//! ```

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
mod registry;
mod small;
mod symmetric;

pub use backend::{Backend, Tridiagonal};
pub use conjugate::conjugate_gradients;
pub use dual::Dual;
pub use elementary::{LogProduct, normal_cdf_and_density, polynomial};
#[doc(hidden)]
pub use fearless_simd;
pub use lanes::{Block, LANES, Lanes, Vector};
pub use matrix::Matrix;
pub use real::Real;
pub use registry::backends;
pub use small::{TILE, factorise_lanes, solve_back_lanes};
pub use symmetric::{Eigen, correlate_noise, lower_root, solve_upper, subtract_gram};
