//! One chain of nuts-rs, in coordinates that make a peak round.

use std::collections::HashMap;

use grid_inference::LogDensity;
use ndarray::{Array2, Axis, aview1, s};
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::mixture::Component;

/// How hard a chain works.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub warm_up: usize,
    pub draws: usize,
    /// The acceptance rate that the step size is tuned to.
    pub acceptance: f64,
    /// The chain ends early once it has taken this many gradients.
    pub gradients: usize,
}

/// The fewest steps of warm-up and the fewest draws, whatever the budget. Fewer would give no answer at all.
const FEWEST: usize = 20;
/// Bounds a draw at 255 gradients, which is ample where the density is nearly round.
const MOST_DOUBLINGS: u64 = 8;
/// The last of these starts is all but at the peak.
const START_ATTEMPTS: i32 = 20;
/// Chains start within this many standard deviations of the peak along each axis.
const START_SPREAD: f64 = 1.5;
/// A start that cannot be evaluated is followed by one this much nearer.
const START_SHRINKAGE: f64 = 0.7;

pub(crate) struct Draws {
    pub points: Array2<f64>,
    pub divergences: usize,
}

#[derive(Clone, Copy)]
struct Whitened<'a> {
    density: &'a dyn LogDensity,
    frame: &'a Component,
}

#[derive(Debug, thiserror::Error)]
#[error("the density is zero here")]
struct Impossible;

impl LogpError for Impossible {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for Whitened<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.dim() as u64)])
    }
}

impl CpuLogpFunc for Whitened<'_> {
    type LogpError = Impossible;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.density.dimension() + self.density.latent()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Impossible> {
        let mut point = aview1(position).insert_axis(Axis(0)).to_owned();
        let own = self.density.dimension();
        self.frame.place(&mut point);
        let row = self.density.gradients(point.view()).remove_axis(Axis(0));
        let slopes =
            row.slice(s![1..=own]).dot(&self.frame.root).into_iter().chain(row.iter().skip(1 + own).copied());
        gradient.iter_mut().zip(slopes).for_each(|(to, slope)| *to = slope);
        if row.iter().all(|value| value.is_finite()) { Ok(row[0]) } else { Err(Impossible) }
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}

/// `None` if no start could be evaluated.
pub(crate) fn sample(
    density: &dyn LogDensity,
    frame: &Component,
    effort: Effort,
    seed: u64,
) -> Option<Draws> {
    let mut settings =
        DiagNutsSettings { num_tune: effort.warm_up as u64, maxdepth: MOST_DOUBLINGS, ..Default::default() };
    settings.adapt_options.step_size_settings.target_accept = effort.acceptance;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let dimension = density.dimension() + density.latent();
    let mut chain = settings.new_chain(0, CpuMath::new(Whitened { density, frame }), &mut rng).ok()?;
    // Starts that differ are what gives R-hat its meaning.
    (0..START_ATTEMPTS).find_map(|attempt| {
        let start: Vec<f64> = (0..dimension)
            .map(|_| rng.random_range(-START_SPREAD..START_SPREAD) * START_SHRINKAGE.powi(attempt))
            .collect();
        chain.set_position(&start).ok()
    })?;
    let mut spent = 0;
    let mut step = || {
        let (position, progress) = chain.draw().ok()?;
        spent += progress.num_steps as usize;
        Some((position, progress.diverging, spent))
    };
    for done in 1..=effort.warm_up {
        if step()?.2 > effort.gradients / 2 && done >= FEWEST {
            break;
        }
    }
    let mut whitened = Array2::zeros((0, dimension));
    let mut divergences = 0;
    while whitened.nrows() < effort.draws {
        let (position, is_divergent, spent) = step()?;
        whitened.push_row(aview1(&position)).ok()?;
        divergences += usize::from(is_divergent);
        if spent > effort.gradients && whitened.nrows() >= FEWEST {
            break;
        }
    }
    frame.place(&mut whitened);
    Some(Draws { points: whitened, divergences })
}
