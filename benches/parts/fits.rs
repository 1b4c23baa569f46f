//! A whole fit from arrays. `peers/binding.py` times the same from Python.

use criterion::Criterion;
use experiment::{Columns, Config, Data, Fit, Registry, Source};

pub fn bench(criterion: &mut Criterion, registry: &Registry) {
    for count in [30, 1000, 1_000_000] {
        let x: Vec<f64> = (0..count).map(|k| f64::from(k) / 10.0).collect();
        let y: Vec<f64> = x.iter().map(|x| x.sin() + 0.3 * (100.0 * x * x).sin()).collect();
        let fit = || {
            let config = Config::new(Source::parse("", "kernel.type = 'matern32'")?, registry)?;
            let data = Data::new(Columns::xy(&x[..], &y[..]), &config)?;
            Fit::new(config, data, &())
        };
        criterion.bench_function(&format!("fit/{count}"), |b| b.iter(|| fit().expect("a valid fit")));
    }
}
