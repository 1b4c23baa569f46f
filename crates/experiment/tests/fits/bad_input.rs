//! Bad input gets an error that names its cause.

use experiment::Error;
use proptest::collection::vec;
use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

use super::*;

#[track_caller]
fn assert_refused(outcome: Result<Smoothing>, words: &str) {
    match outcome.err() {
        Some(Error::Input(message)) if message.contains(words) => {}
        other => panic!("expected an error with {words:?}, got {other:?}"),
    }
}

#[test]
fn configs() {
    let cases = [
        ("[kernel]\nscael = 1", "test.toml, line 2: `kernel.scael`: unknown key. Did you mean `scale`?"),
        ("\n\n[kernal]", "line 3: `kernal`: unknown key. Did you mean `kernel`?"),
        ("kernel.type = 'matern23'", "unknown value `matern23`. Did you mean `matern32`?"),
        ("kernel.type = []", "the list is empty"),
        ("kernel.type = ['cosine', 'cosine']", "listed twice"),
        ("kernel = { type = 'matern32', period = 1 }", "`kernel.period`: unknown key"),
        ("kernel.scale = -1", "above zero"),
        ("kernel.scale = nan", "expected a number"),
        ("kernel.scale = [1, 2]", "this kernel has one scale"),
        ("kernel.scale = { prior = 'log-normal', mu = 0 }", "needs the key `sigma`"),
        ("kernel.scale = { prior = 'log-normal', mu = 0, sigma = 0 }", "`sigma` must be above zero"),
        ("kernel.scale = { prior = 'uniform', low = 2, high = 1 }", "must be below `high`"),
        ("kernel.scale = { prior = 'normal', mu = -100, sigma = 1 }", "no probability"),
        ("kernel.scale = { priorr = 'gamma', shape = 1, rate = 1 }", "Did you mean `prior`?"),
        (
            "kernel = { type = 'cosine', times = { type = 'matern12', amplitude = 1 } }",
            "belongs to the kernel that it multiplies",
        ),
        ("kernel = { type = 'matern12', inputs = ['t'] }", "`t` is not among the inputs"),
        ("mean.level = { prior = 'uniform', low = 0, high = 1 }", "unknown value `uniform`"),
        ("inference.joint_map = true", "needs a fixed `likelihood.noise`"),
        ("inference.method = 'grid'", "needs an axis for `kernel.scale`"),
        ("inference.grid.'kernel.scal' = { range = [1, 2], points = 5 }", "Did you mean `kernel.scale`?"),
        ("inference.grid.'kernel.scale' = { range = [1, 2], points = 4e9 }", "the limit that memory sets"),
        (
            "kernel.type = 'two-scale'\ninference.method = 'adaptive-grid'",
            "up to 4 free hyperparameters, and this model has 5",
        ),
        ("inference.solver = 'state-space'", "`kernel` (squared-exponential) has no state-space form"),
        (
            "kernel = { a.type = 'matern12', b.type = 'spherical' }\ninference.solver = 'state-space'",
            "`kernel.b` (spherical)",
        ),
        ("field.grid = { range = [0.5, 1], points = 9 }", "the data include x = 0"),
        (
            "field.grid = { range = [0, 1], points = 9 }\npredict.at = 2",
            "the points to predict at include x = 2",
        ),
        ("predict.at = [[1, 2]]", "a coordinate for each of the 1 inputs"),
        ("predict = { at = [1], file = 'a.csv' }", "give either this or `file`"),
        ("[kernel\n", "line 1: this is not valid TOML"),
    ];
    for (config, words) in cases {
        assert_refused(try_fit(&[&even(9)], &noisy(&even(9), wave, 0.1, 0), None, config), words);
    }
}

#[test]
fn data() {
    assert_refused(try_fit(&[&[1.0]], &[1.0], None, ""), "only one row");
    assert_refused(try_fit(&[&[1.0, 2.0]], &[1.0], None, ""), "`x` has 2 values, and `y` has 1");
    assert_refused(try_fit(&[&[1.0, 2.0]], &[1.0, f64::INFINITY], None, ""), "`y`, at index 1");
    assert_refused(
        try_fit(&[&[1.0, 2.0]], &[1.0, 2.0], Some(&[0.1, -0.1]), ""),
        "the error bar -0.1 is negative",
    );
    assert_refused(
        try_fit(&[&[1.0, 2.0, 2.0]], &[1.0, 2.0, 3.0], None, "likelihood.noise = 0"),
        "x = 2 cannot be both 2 and 3",
    );
    let many = even(25_000);
    assert_refused(
        try_fit(&[&many], &many, None, "kernel.type = 'spherical'"),
        "25000 rows are too many for the dense solver",
    );
}

#[test]
fn a_kernel_is_refused_where_it_is_not_positive_definite() {
    let columns = [1, 2, 3, 4].map(|seed| uniform(9, seed));
    let inputs: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
    assert_refused(
        try_fit(&inputs, inputs[0], None, "kernel.type = 'spherical'"),
        "valid in up to 3 inputs, and here has 4",
    );
    for name in ["periodic", "cosine", "oscillator", "brownian", "spline", "gibbs"] {
        assert_refused(
            try_fit(&inputs[..2], inputs[0], None, &format!("kernel.type = '{name}'")),
            "valid in one input",
        );
    }
}

const KEYS: [&str; 16] = [
    "kernel.scale",
    "kernel.type",
    "kernel.times",
    "kernel.a",
    "kernel.group",
    "kernel.slow",
    "likelihood.noise",
    "mean.level",
    "mean.covariates",
    "data.exclude",
    "data.simulate",
    "field.grid",
    "predict.at",
    "predict.grid",
    "predict.integral",
    "inference.grid.kernel.scale",
];
const VALUES: [&str; 16] = [
    "0",
    "-1",
    "1e300",
    "1e-300",
    "inf",
    "[]",
    "[[]]",
    "{}",
    "''",
    "'é1 day'",
    "2020-01-01",
    "[0, 1e99]",
    "'two-scale'",
    "{ type = 'cosine' }",
    "{ range = [-1e308, 1e308], points = 2 }",
    "{ prior = 'gamma', shape = 1e-9, rate = 1e99 }",
];

proptest::proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 500, max_shrink_iters: 0, failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_config_causes_a_panic_or_a_nan(pairs in vec((0..KEYS.len(), 0..VALUES.len()), 1..3), tail in "(\\PC{0,6})?") {
        let lines: String = pairs.iter().map(|&(key, value)| format!("{} = {}\n", KEYS[key], VALUES[value])).collect();
        if let Ok(fitted) = try_fit(&[&even(6)], &noisy(&even(6), wave, 0.1, 0), None, &(lines + &tail)) {
            proptest::prop_assert!(fitted.predicted.curve.function.iter().all(|band| (band.mean + band.sd).is_finite()));
        }
    }
}
