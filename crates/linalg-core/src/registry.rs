//! The backends that were compiled in.

use crate::Backend;

/// The backends in this build, the default first.
pub fn backends() -> &'static [&'static dyn Backend] {
    &[
        &crate::faer_backend::Faer,
        #[cfg(feature = "lapack")]
        &crate::lapack_backend::Lapack,
    ]
}
