//! The peak of the globals' marginal posterior, for Gaussian data.
//!
//! MGVI takes the noise to be independent of the field. Where a rough kernel can pass for noise, it therefore stops
//! short of the peak and finds that too narrow, which would count against rough kernels. Newton's method with the
//! average information (Gilmour, Thompson and Cullis 1995) has neither fault.

use gp_posterior::Failure;
use ndarray::{Array1, Array2, Zip, aview1, s};
use rayon::prelude::*;

use crate::metric::{Coupling, State, power};
use crate::mode::Mode;
use crate::objective::along;
use crate::torus::Modes;

/// Within this many standard deviations of the peak, a parabola tells its height well enough.
const NEAR: f64 = 1.0;
/// A start from which this many steps do not suffice belongs to a kernel that fits badly.
const MOST_STEPS: usize = 4;

/// A point near the peak, and the parabola there.
pub(crate) struct Summit<'a> {
    pub mode: Mode<'a>,
    /// The symmetric root of the globals' covariance.
    pub root: Array2<f64>,
    /// How far the peak is, in standard deviations.
    pub distance: f64,
    /// Newton's step, shortened to the width of the coordinates' features.
    step: Array1<f64>,
    /// How much higher the log density is after that step.
    pub gain: f64,
}

impl<'a> Summit<'a> {
    /// Takes Newton's steps for as long as they bring the peak nearer.
    pub fn climb(start: Mode<'a>) -> Result<Self, Failure> {
        let mut summit = Self::at(start)?;
        for _ in 0..MOST_STEPS {
            if summit.distance < NEAR {
                break;
            }
            let next = Self::at(summit.moved()?)?;
            if next.distance >= summit.distance {
                // The parabola has proved wrong, so its promise does not count.
                return Ok(Self { gain: 0.0, ..summit });
            }
            summit = next;
        }
        Ok(if summit.distance < NEAR { summit } else { Self { gain: 0.0, ..summit } })
    }

    fn at(mode: Mode<'a>) -> Result<Self, Failure> {
        let Mode { model, state, amplitudes, at } = &mode;
        let free = model.free();
        let metric = mode.metric();
        let growth = model.growth(&state.globals, amplitudes);
        let noise_growth = model.noise_growth(&state.globals);
        let residuals = &aview1(&model.problem.observed.y) - &aview1(&at.centre);
        let follow = |global: usize| {
            let mut guess = Modes::zeros(amplitudes.len());
            if global >= free {
                return metric.absorb(model.problem.covariates[global - free].clone(), guess);
            }
            let mut change =
                noise_growth[global].as_ref().map_or(Array1::zeros(residuals.len()), |own| own * &residuals);
            if let Some(growth) = &growth[global] {
                change += &aview1(&model.observe(amplitudes, &(growth * &state.white)));
                guess = growth * &state.white * &metric.fixed;
            }
            metric.absorb(change.to_vec(), guess)
        };
        let coupling = Coupling::new((0..state.globals.len()).into_par_iter().map(follow).collect());
        let (mut force, of_prior) = model.of_prior(&state.globals);
        let misfits = &residuals * &residuals * aview1(&at.information) - 1.0;
        let of_fit = along(&growth, &(&state.white * &state.white)) + along(&noise_growth, &misfits);
        let of_volume = mode.whitened().slopes(&metric, &growth, &noise_growth);
        force.slice_mut(s![..free]).scaled_add(1.0, &(of_fit - of_volume * 0.5));
        let forces = model.forces(state, amplitudes, &growth, at);
        for global in free..force.len() {
            force[global] += forces.globals[global] - coupling.absorbed[global].dot(&forces.white);
        }
        let root = power(&(coupling.doubled(free) + power(&of_prior, 1.0)?), -0.5)?;
        let whitened = root.dot(&force);
        let square = whitened.dot(&whitened);
        let step = root.dot(&whitened);
        let share = step.slice(s![..free]).fold(1.0, |longest, own| f64::max(longest, own.abs())).recip();
        let gain = square * share * (1.0 - 0.5 * share);
        Ok(Self { root, distance: square.sqrt(), step: step * share, gain, mode })
    }

    fn moved(&self) -> Result<Mode<'a>, Failure> {
        let Mode { model, state, amplitudes, .. } = &self.mode;
        let globals = (&self.step + &aview1(&state.globals)).to_vec();
        let new = model.amplitudes(&globals);
        // The data fix amplitude times mode, so modes are rescaled as far as they are fixed.
        let white = Zip::from(&state.white)
            .and(amplitudes)
            .and(&new)
            .and(&self.mode.metric().fixed)
            .map_collect(|white, old, new, fixed| white * (old / new).powf(*fixed));
        Mode::find(model, State { globals, white }, new)
    }
}
