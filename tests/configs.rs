//! The shipped configs give the figures that the docs quote.

use super::*;

#[test]
fn mean_variance() {
    let desk = Desk::new();
    let summary = desk.summary(&["run", &shipped("mean-variance.toml")]);
    assert_near(&summary["joint_map"]["mu"], 0.9866, 1e-4);
    assert_near(&summary["joint_map"]["log_v"], -2.4916, 1e-4);
    assert_near(&summary["marginal_peak"]["log_v"], -0.2843, 1e-4);
    assert_eq!(desk.column("out/draws.csv", "mu").len(), 30);
}

#[test]
fn prior_draws_work_where_the_covariance_is_singular() {
    let (desk, scales) = (Desk::new(), "kernel.scale=[1e-9, 0.02, 1e9]");
    desk.summary(&["run", &shipped("prior-draws.toml"), "--set", "field.grid.points=1000", "--set", scales]);
    let column = |name| desk.column("out/draws.csv", name);
    let roughness = |field: Vec<f64>| {
        (field.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>() / 999.0).sqrt()
    };
    assert!(
        column("scale = 0.000000001")
            .iter()
            .zip(column("white_noise"))
            .all(|(field, noise)| (field - noise).abs() < 1e-9)
    );
    assert!(
        (0.035..0.065).contains(&roughness(column("scale = 0.02"))),
        "a step is a twentieth of the scale"
    );
    assert!(roughness(column("scale = 1000000000.0")) < 1e-6);
}

#[test]
fn smoothing() {
    let desk = Desk::new();
    let summary = desk.summary(&["run", &shipped("smoothing.toml")]);
    assert_near(&summary["joint_map"]["kernel.scale"].as_f64().map(f64::ln).into(), -4.99, 0.005);
    let column = |name| desk.column("out/hyperparameters.csv", name);
    let moment = |power| {
        column("kernel.scale").iter().zip(column("weight")).map(|(s, w)| w * s.ln().powi(power)).sum::<f64>()
    };
    assert_near(&moment(1).into(), -2.55, 0.01);
    assert_near(&(moment(2) - moment(1).powi(2)).sqrt().into(), 0.09, 0.01);
    assert_near(&(column("log_fit")[7] + column("log_volume")[7]).into(), column("log_likelihood")[7], 1e-9);
    assert_eq!((column("weight").len(), desk.column("out/draws.csv", "draw_8").len()), (500, 100));
    assert!(desk.read("out/fit-and-volume.svg").contains("volume"));
}

#[test]
fn the_joint_map_overfits_simulated_data_under_either_grid() {
    let desk = Desk::new();
    let [fixed, adaptive] = ["grid", "adaptive-grid"].map(|method| {
        desk.summary(&["run", &shipped("simulated.toml"), "--set", &format!("inference.method={method}")])
    });
    let errors = &fixed["accuracy"]["rmse"];
    assert!(errors["joint_map"].as_f64().unwrap() > 2.0 * errors["mean"].as_f64().unwrap());
    assert_near(
        &adaptive["joint_map"]["kernel.scale"],
        fixed["joint_map"]["kernel.scale"].as_f64().unwrap(),
        1e-4,
    );
}

#[test]
fn the_local_level_model_of_the_nile() {
    let summary = Desk::new().summary(&["run", &shipped("nile-local-level.toml")]);
    let variance = |name: &str| summary["hyperparameters"][name]["mode"].as_f64().map(|sd| sd * sd).into();
    assert_near(&variance("kernel.amplitude"), 1469.1, 2.0);
    assert_near(&variance("likelihood.noise"), 15099.0, 5.0);
}

#[test]
fn a_chirp_is_not_stationary() {
    assert_near(&Desk::new().summary(&["run", &shipped("chirp.toml")])["kernels"]["gibbs"], 1.0, 0.001);
}

#[test]
fn sweeps() {
    let desk = Desk::new();
    for name in ["kernels", "priors", "samplers", "solvers"] {
        desk.summary(&["run", &shipped(&format!("sweep-{name}.toml")), "--set", "sweep.repeats=2"]);
        assert!(desk.texts("out/sweep.csv", "error").iter().all(String::is_empty), "{name}");
        assert!(desk.column("out/sweep.csv", "rmse_se").iter().all(|&error| error > 0.0), "{name}");
    }
    let evidences = desk.column("out/sweep.csv", "log_evidence");
    assert_near(&evidences[0].into(), evidences[1], 0.02);
}

#[test]
fn a_failed_combination_stops_no_other() {
    let desk = Desk::new();
    desk.write(
        "sweep.toml",
        "data.file = 'data.csv'\nkernel.type = 'matern32'\n[sweep]\n'inference.solver' = ['basis', 'auto']",
    );
    desk.summary(&["run", "sweep.toml"]);
    let errors = desk.texts("out/sweep.csv", "error");
    assert!(errors[0].contains("is not a squared exponential") && errors[1].is_empty());
    desk.refuses(&["run", "sweep.toml", "--set", "sweep.kernel.scael=[1]"], "Did you mean `scale`?");
}

#[test]
fn the_worked_examples() {
    let desk = Desk::new();
    let steepest = &desk.summary(&["run", &shipped("growth.toml")])["derivative"]["maximum"];
    assert_near(&steepest["height"]["median"], 0.45, 0.03);
    assert_near(&steepest["place"]["median"], 10.0, 0.7);
    desk.summary(&["run", &shipped("transit.toml")]);
    assert_near(&desk.column("out/residuals.csv", "residual")[240].into(), -0.003, 0.001);
    desk.summary(&["run", &shipped("seasons.toml")]);
    let season = desk.column("out/curve.csv", "season_mean");
    let swing =
        season.iter().copied().fold(f64::MIN, f64::max) - season.iter().copied().fold(f64::MAX, f64::min);
    assert_near(&swing.into(), 6.5, 0.7);
}

#[test]
fn coal_disasters_became_three_times_rarer() {
    let desk = Desk::new();
    assert_near(&desk.summary(&["run", &shipped("coal.toml")])["integral"]["mean"], 122.0, 5.0);
    let rate = desk.column("out/curve.csv", "response_mean");
    assert_near(&rate[30].into(), 3.2, 0.4);
    assert_near(&rate[130].into(), 0.95, 0.25);
    assert!(desk.read("out/curve.svg").contains("rate of disasters"));
}

#[test]
fn the_joint_map_overfits_an_image() {
    let desk = Desk::new();
    let summary = desk.summary(&["run", &shipped("image.toml")]);
    let number = |value: &Value| value.as_f64().unwrap();
    let [mean, joint_map] = ["mean", "joint_map"].map(|name| number(&summary["accuracy"]["rmse"][name]));
    // The noise is 0.5. The posterior averages most of it away, and the joint maximum chases it with a short scale.
    assert!(mean < 0.5 / 5.0 && joint_map > 2.0 * mean, "{mean} and {joint_map}");
    let scales = &summary["hyperparameters"]["kernel.scale"];
    assert!(number(&summary["joint_map"]["kernel.scale"]) < 0.25 * number(&scales["q025"]));
    assert_near(&summary["accuracy"]["coverage"], 0.95, 0.05);
    assert!(
        ["joint MAP", "one draw", "standard deviation"]
            .iter()
            .all(|title| desk.read("out/curve.svg").contains(title))
    );
}

#[test]
fn a_sweep_over_likelihoods_simulates_by_the_first() {
    let desk = Desk::new();
    let model = "data.simulate = { function = 'sine', n = 60 }\nkernel.type = 'matern32'\n";
    desk.write("sweep.toml", format!("{model}[sweep]\n'likelihood.type' = ['poisson', 'gaussian']"));
    desk.summary(&["run", "sweep.toml"]);
    let swept = desk.column("out/sweep.csv", "log_evidence")[1];
    desk.write("one.toml", model);
    assert_near(
        &desk.summary(&[
            "run",
            "one.toml",
            "--set",
            "data.simulate.likelihood=poisson",
            "--set",
            "likelihood.type=gaussian",
        ])["log_evidence"],
        swept,
        1e-9,
    );
}

#[test]
fn a_sweep_gives_a_finding_for_each_key() {
    let desk = Desk::new();
    let keys =
        "'kernel.type' = ['matern12', 'matern52']\n'inference.method' = ['adaptive-grid', 'importance']";
    desk.write(
        "sweep.toml",
        format!("data.simulate = {{ function = 'sine', n = 80 }}\nrivals = false\n[sweep]\n{keys}"),
    );
    let printed = desk.succeeds(&["run", "sweep.toml"]);
    assert!(printed.contains("For `kernel.type`, matern52 has the highest evidence"), "{printed}");
    assert!(printed.contains("`inference.method` makes no clear difference"), "{printed}");
    let sizes = desk.texts("results/sweep/sweep.csv", "effective_sample_size");
    assert!(sizes[0].is_empty() && sizes[1].parse::<f64>().unwrap() >= 5000.0, "{sizes:?}");
    // For normal residuals each row's score has a variance of a half.
    assert_near(&desk.column("results/sweep/sweep.csv", "loo_se")[2].into(), 40f64.sqrt(), 2.0);
}

#[test]
fn long_labels_of_a_sweep_stay_distinct() {
    let desk = Desk::new();
    let prior = |high| {
        format!(
            "{{ prior = 'log-normal', mu = -1.2345678901234, sigma = 1.2345678901234, low = 0.0012345, high = {high} }}"
        )
    };
    desk.write(
        "sweep.toml",
        format!("data.file = 'data.csv'\n[sweep]\n'kernel.scale' = [{}, {}]", prior(50), prior(60)),
    );
    desk.succeeds(&["run", "sweep.toml"]);
    assert!(
        ["1. log-normal", "2. log-normal"]
            .iter()
            .all(|label| desk.read("results/sweep/sweep.svg").contains(label))
    );
}
