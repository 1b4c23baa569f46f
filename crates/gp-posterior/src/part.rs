//! Which part of the function a question is about.

/// Which part of the function is meant.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// Whether each product of the kernel is included. `None` for all.
    pub terms: Option<&'a [bool]>,
    /// Whether the level, the trend, the jumps and the mean function are included.
    pub has_level: bool,
    /// Whether the mean's slopes are included.
    pub has_slopes: bool,
    /// Whether the seasons are included.
    pub has_seasons: bool,
    /// For its derivative along the first input: a step for each setting, far below its shortest length.
    pub steps: Option<&'a [f64]>,
}

impl Part<'_> {
    /// The function itself.
    pub const WHOLE: Self =
        Self { terms: None, has_level: true, has_slopes: true, has_seasons: true, steps: None };

    /// The same for one of the settings alone.
    pub(crate) fn of(self, row: usize) -> Self {
        Self { steps: self.steps.map(|steps| &steps[row..=row]), ..self }
    }
}
