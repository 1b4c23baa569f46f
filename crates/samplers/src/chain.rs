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
        let (mut point, own) = (aview1(position).insert_axis(Axis(0)).to_owned(), self.density.dimension());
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
        DiagNutsSettings { num_tune: effort.warm_up as u64, maxdepth: 8, ..Default::default() };
    settings.adapt_options.step_size_settings.target_accept = effort.acceptance;
    let (mut rng, dimension) =
        (Xoshiro256PlusPlus::seed_from_u64(seed), density.dimension() + density.latent());
    let mut chain = settings.new_chain(0, CpuMath::new(Whitened { density, frame }), &mut rng).ok()?;
    // Starts that differ are what gives R-hat its meaning.
    (0..20).find_map(|attempt| {
        let start: Vec<f64> =
            (0..dimension).map(|_| rng.random_range(-1.5..1.5) * 0.7f64.powi(attempt)).collect();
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
    let (mut whitened, mut divergences) = (Array2::zeros((0, dimension)), 0);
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
