//! Covariance functions, their fast forms, and a registry.
//!
//! A kernel is one type with one [`Formula`], generic over the number type. The [`Registry`] turns it into a
//! [`KernelType`] that fills whole blocks behind a `dyn` call, and a [`Kernel`] is a sum of products of those.
//! Solvers ask for optional forms ([`Markov`], [`Formula::GAUSSIAN`]) and never for a kernel's name.
//! The cost of this design: a formula must be `#[inline(always)]` and must not branch on its arguments.
//!
//! ```
//! use kernels::{Formula, Pair, Parameter, Real};
//!
//! struct Cauchy;
//!
//! impl Formula for Cauchy {
//!     const NAME: &'static str = "cauchy";
//!     const ABOUT: &'static str = "smooth, with a long memory";
//!     const PARAMETERS: &'static [Parameter] = &[Parameter::SCALE];
//!
//!     #[inline(always)]
//!     fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
//!         (pair.squared_distance() + 1.0).recip()
//!     }
//! }
//!
//! kernels::conformance::check::<Cauchy>().unwrap();
//! let registry = kernels::Registry::builtin().with::<Cauchy>();
//! ```

#[cfg(feature = "criterion")]
pub mod bench;
pub mod builtin;
pub mod conformance;
mod formula;
mod kernel;
mod kernel_type;
mod markov;
mod markov_form;
mod pairwise;
mod parameter;
mod points;
mod registry;
mod state_space;
mod zoom;

pub use formula::{Formula, MAX_INPUTS, Pair};
pub use kernel::{Factor, Kernel, Product};
pub use kernel_type::KernelType;
pub use linalg_core::Real;
pub use markov::{Markov, Step};
pub use markov_form::MarkovForm;
pub use pairwise::Entries;
pub use parameter::{MAX_PARAMETERS, Parameter, Role};
pub use points::Points;
pub use registry::Registry;
pub use state_space::{StateSpace, Transitions};
pub use zoom::{Lens, Zoom};
