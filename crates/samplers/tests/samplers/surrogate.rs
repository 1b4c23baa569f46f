//! A density of prohibitive cost is integrated from few evaluations.

use std::sync::atomic::{AtomicUsize, Ordering};

use grid_inference::{Context, Cost, Guide, Integrator, LogDensity, Profile, Score, find_peaks};
use ndarray::ArrayView2;
use samplers::Auto;

use crate::common::quantile;

/// The log of a gamma variable of shape 6, and two normals that bend with it.
struct Skewed(Vec<Guide>, AtomicUsize);

impl LogDensity for Skewed {
    fn guides(&self) -> &[Guide] {
        &self.0
    }

    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        self.1.fetch_add(points.nrows(), Ordering::Relaxed);
        let rows = points.rows().into_iter();
        rows.map(|x| {
            (6.0 * x[0] - x[0].exp() - 8.0 * (x[1] - 0.3 * x[0] * x[0]).powi(2) - 2.0 * (x[2] + x[0]).powi(2))
                .into()
        })
        .collect()
    }

    fn profile(&self) -> Profile {
        Profile { cost: Cost::Prohibitive, ..Profile::default() }
    }
}

#[test]
fn a_skewed_density_is_integrated_through_a_surrogate() {
    let density = Skewed(vec![Guide { range: (-3.0, 3.0), ..Guide::default() }; 3], AtomicUsize::new(0));
    let peaks = find_peaks(&density);
    density.1.store(0, Ordering::Relaxed);
    let posterior = Auto.integrate(&density, Context { peaks: &peaks, share: 1.0, seed: 0 }).unwrap();
    assert!(density.1.load(Ordering::Relaxed) < 200);
    assert!((posterior.log_evidence - (120.0 * std::f64::consts::PI / 4.0).ln()).abs() < 0.05);
    for (probability, expected) in [(0.025, 2.202f64), (0.5, 5.670), (0.975, 11.668)] {
        assert!((quantile(&posterior, 0, probability) - expected.ln()).abs() < 0.06, "{probability}");
    }
}
