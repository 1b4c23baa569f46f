//! A typed model is the same model as its config.

use experiment::{Config, Data, Fit, Registry, Source};
use gpsmooth::kernels::builtin::{Matern12, Matern52, Periodic};
use gpsmooth::{Axis, Family, Field, prior};

use super::*;

fn columns() -> Columns {
    let mut columns = noisy_wave(40, |_| 0.1);
    columns.x[0].values.iter_mut().for_each(|x| *x += 1.0);
    columns.y.values.iter_mut().for_each(|y| *y = (10.0 + 5.0 * *y).round());
    columns.others = vec![
        Series::new("dose", normals(40, 2)),
        Series::new("hours", (0..40).map(|row| f64::from(1 + row % 3)).collect::<Vec<f64>>()),
        labelled("lab", &["north", "south"], (0..40).map(|row| row % 2)),
    ];
    columns
}

fn cases() -> Vec<(Smoother, &'static str)> {
    let season = Kernel::of::<Periodic>().with("period", 1.0).with("width", 1.0);
    let fading = season.times(Kernel::of::<Matern52>().with("scale", 3.0));
    let trend = Kernel::of::<Matern12>().or::<Matern32>().with("scale", prior::log_normal(0.0, 0.5).unwrap());
    let field = Field { axes: vec![Axis::linear(1.0, 2.0, 30)], blur: None };
    vec![
        (Smoother::new(), ""),
        (Smoother::new().kernel(Kernel::default().with("scale", 0.3)), "kernel.scale = 0.3"),
        (
            Smoother::new().kernel(Kernel::sum([("trend", trend), ("season", fading)])).noise(0.5),
            "likelihood.noise = 0.5
             kernel.trend = { type = ['matern12', 'matern32'], scale = { prior = 'log-normal', mu = 0, sigma = 0.5 } }
             kernel.season = { type = 'periodic', period = 1, width = 1, times = { type = 'matern52', scale = 3 } }",
        ),
        (
            matern().log_x().log_y().covariate("dose").level(2.0, 1.0).noise_by("lab").seed(3),
            "kernel.type = 'matern32'
             data = { log_x = true, log_y = true }
             mean = { covariates = ['dose'], level = { prior = 'normal', mu = 2, sigma = 1 } }
             likelihood.noise_by = 'lab'
             inference.seed = 3",
        ),
        (
            matern().likelihood(Family::NEGATIVE_BINOMIAL).likelihood_parameter("dispersion", 0.2).sizes("hours"),
            "kernel.type = 'matern32'
             likelihood = { type = 'negative-binomial', dispersion = 0.2 }
             data.exposure = 'hours'",
        ),
        (
            Smoother::new().kernel(Kernel::of::<Matern32>().by_group("lab")),
            "kernel = { type = 'matern32', group = 'lab' }",
        ),
        (
            matern().field(field).noise(prior::half_normal(2.0).unwrap()),
            "kernel.type = 'matern32'
             field.grid = { range = [1, 2], points = 30 }
             likelihood.noise = { prior = 'half-normal', sigma = 2 }",
        ),
    ]
}

#[test]
fn it_gives_the_numbers_of_its_config_and_of_the_config_that_it_saves() {
    for (smoother, text) in cases() {
        let typed = smoother.fit(columns()).unwrap();
        let config = Config::new(Source::parse("test", text).unwrap(), &Registry::builtin()).unwrap();
        let stated = Fit::new(config.clone(), Data::new(columns(), &config).unwrap(), &()).unwrap();
        let findings = typed.findings().unwrap();
        assert_eq!(findings.hyperparameters, stated.summary().hyperparameters, "{text}");
        let (folder, opened) = reopened(&typed);
        assert_eq!(opened.at(1.5).unwrap(), typed.at(1.5).unwrap(), "{text}");
        let saved = Source::read(&folder.path().join("config.toml")).unwrap();
        let again = experiment::run(saved, &Registry::builtin(), &(), &mut ()).unwrap();
        assert_near(
            again.smoothing().unwrap().summary.log_evidence.unwrap(),
            findings.log_evidence.unwrap(),
            1e-6,
        );
    }
}

#[test]
fn a_mistake_is_named() {
    let kernel = |kernel: Kernel| Smoother::new().kernel(kernel);
    let mistakes = [
        (kernel(Kernel::of::<Matern32>().with("scael", 1.0)), "Did you mean `scale`?"),
        (kernel(Kernel::of::<Matern32>().with("scale", f64::NAN)), "`kernel.scale`: expected a number"),
        (kernel(Kernel::of::<Matern32>().on(["time"])), "time"),
        (kernel(Kernel::sum([])), "it needs a type, or terms"),
        (matern().noise(-1.0), "`likelihood.noise`: expected zero or more"),
        (matern().covariate("does"), "Did you mean `dose`?"),
        (matern().likelihood(Family::POISSON).noise(1.0), "the poisson likelihood does not take it"),
        (matern().likelihood_parameter("nu", 4.0), "the gaussian likelihood lacks it"),
        (matern().level(f64::INFINITY, 1.0), "`mean.level`"),
    ];
    for (smoother, words) in mistakes {
        let message = smoother.fit(columns()).err().map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(words), "`{message}` lacks `{words}`");
    }
    assert!(gpsmooth::fit([1.0, 2.0, 3.0], [1.0, 2.0]).is_err());
    assert!(prior::log_uniform(2.0, 1.0).is_err());
}
