//! What inference needs to know of a model.

use ndarray::{Array2, ArrayView2};

use crate::{Peak, Score};

/// Near the cube root of the machine epsilon, which balances rounding against truncation.
const DIFFERENCE_STEP: f64 = 1e-5;
/// The longest step as a share of the narrowest peak's width, so that differences resolve that peak.
const STEP_PER_WIDTH: f64 = 1e-3;

/// Where to look along one coordinate.
#[derive(Clone, Debug, Default)]
pub struct Guide {
    /// A reasonable first guess.
    pub start: f64,
    /// The range that holds nearly all of the prior.
    pub range: (f64, f64),
    /// Whether the density may have several peaks along it. Such coordinates come first.
    pub is_multimodal: bool,
    /// Places to try one by one, where peaks are too narrow to be found by climbing.
    pub starts: Vec<Start>,
}

/// A place where a narrow peak may be.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    /// Its coordinate.
    pub at: f64,
    /// A distance over which the density there changes smoothly.
    pub width: f64,
}

/// What evaluating a density costs, cheapest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// Several densities can be worked on at once.
    #[default]
    Cheap,
    /// One batch keeps every thread busy, so saving evaluations is what counts.
    Costly,
    /// Costly, and only a few hundred evaluations can be afforded, so a surrogate is sampled where possible.
    Prohibitive,
}

/// What a density says of itself, so that a method can be chosen for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// What evaluating it costs.
    pub cost: Cost,
    /// Whether its values are approximations, too rough for the differences that NUTS takes.
    pub is_approximate: bool,
}

/// An unnormalised posterior, in unbounded coordinates whose features are about one unit wide or less.
///
/// Integrators change the first coordinates as seldom as they can, so put the costly ones there.
pub trait LogDensity: Sync {
    /// One guide for each coordinate.
    fn guides(&self) -> &[Guide];

    /// A score for each row of `points`.
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score>;

    /// A row for each of `points`: the log density, then its derivative along each coordinate.
    fn gradients(&self, points: ArrayView2<f64>) -> Array2<f64> {
        central_differences(self, points)
    }

    /// A much cheaper density with peaks in about the same places, such as that of part of the data.
    /// It may have a pilot of its own.
    fn pilot(&self) -> Option<&dyn LogDensity> {
        None
    }

    /// Its peaks, highest mass first, if they have already been found.
    fn peaks(&self) -> Option<&[Peak]> {
        None
    }

    /// Its cost and its precision. By default it is cheap and exact.
    fn profile(&self) -> Profile {
        Profile::default()
    }

    /// How many more evaluations it can afford. At zero, searches and integrators end with what they have.
    fn budget(&self) -> usize {
        usize::MAX
    }

    /// The ascending edges of cells along the first coordinate, if that may have more narrow peaks than can be
    /// climbed. No cell is much wider than a peak. `None` too if there would be more than `most`.
    fn cells(&self, _most: usize) -> Option<Vec<f64>> {
        None
    }

    /// How many more coordinates follow those that have guides. They are close to standard normal, and need
    /// an integrator that [takes them](crate::Integrator::takes_latent).
    fn latent(&self) -> usize {
        0
    }

    /// Further quantities whose chains must mix, such as the function that latent coordinates stand for: a row
    /// for each of `points`.
    fn monitored(&self, points: ArrayView2<f64>) -> Array2<f64> {
        Array2::zeros((points.nrows(), 0))
    }

    /// The number of coordinates that have guides.
    fn dimension(&self) -> usize {
        self.guides().len()
    }
}

/// [`LogDensity::gradients`] from one batch of nearby points.
pub fn central_differences(density: &(impl LogDensity + ?Sized), points: ArrayView2<f64>) -> Array2<f64> {
    let step = |guide: &Guide| {
        guide.starts.iter().fold(DIFFERENCE_STEP, |step, start| f64::min(step, STEP_PER_WIDTH * start.width))
    };
    let steps: Vec<f64> = density.guides().iter().map(step).collect();
    let stencil = 1 + 2 * points.ncols();
    let nearby = Array2::from_shape_fn((points.nrows() * stencil, points.ncols()), |(row, axis)| {
        let sign = f64::from(row % stencil == 1 + 2 * axis) - f64::from(row % stencil == 2 + 2 * axis);
        points[(row / stencil, axis)] + sign * steps[axis]
    });
    let scores = density.evaluate(nearby.view());
    Array2::from_shape_fn((points.nrows(), 1 + points.ncols()), |(point, k)| {
        let height = |offset: usize| scores[point * stencil + offset].log_density;
        if k == 0 { height(0) } else { (height(2 * k - 1) - height(2 * k)) / (2.0 * steps[k - 1]) }
    })
}

impl dyn LogDensity + '_ {
    /// The last of its chain of pilots, or itself if it has none.
    pub fn cheapest(&self) -> &dyn LogDensity {
        self.pilot().map_or(self, |pilot| pilot.cheapest())
    }
}
