//! Each integrator on a density that costs next to nothing, which leaves the integrator's own work.

use criterion::Criterion;
use experiment::Registry;
use grid_inference::{FixedGrid, GridAxis, Guide, Integrator, LogDensity, Score, integrate_all};
use ndarray::{ArrayView1, ArrayView2};

struct Ridge(Vec<Guide>);

impl LogDensity for Ridge {
    fn guides(&self) -> &[Guide] {
        &self.0
    }

    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let height = |x: ArrayView1<f64>| {
            -0.5 * x[0] * x[0] - 2.0 * (x[1] - 0.2 * x[0] * x[0]).powi(2) - 8.0 * x[2] * x[2]
        };
        points.rows().into_iter().map(|point| height(point).into()).collect()
    }
}

pub fn bench(criterion: &mut Criterion, registry: &Registry) {
    let guide = |axis| Guide { start: 0.5, range: (-4.0, 4.0), is_multimodal: axis == 0, starts: Vec::new() };
    let ridge = Ridge((0..3).map(guide).collect());
    let grid = FixedGrid(vec![GridAxis { from: -4.0, to: 4.0, points: 30 }; 3]);
    for integrator in
        registry.integrators.iter().map(|integrator| &**integrator).chain([&grid as &dyn Integrator])
    {
        let name = format!("integrator/{}", integrator.name());
        criterion.bench_function(&name, |b| b.iter(|| integrate_all(&[(&ridge, integrator)], 0)));
    }
}
