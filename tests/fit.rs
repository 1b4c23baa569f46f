//! `fit`, `list`, and the config that a run writes.

use super::*;

#[test]
fn a_fit_needs_no_choices() {
    let desk = Desk::new();
    let printed = desk.succeeds(&["fit", "data.csv"]);
    assert!(printed.contains("kernel.scale") && printed.contains("report.html"));
    assert!(
        desk.read("results/data/curve.csv")
            .starts_with("time,mean,sd,q025,q975,obs_sd,obs_q025,obs_q975,trend_mean,")
    );
    assert_near(
        &desk.column("results/data/hyperparameters.csv", "weight").iter().sum::<f64>().into(),
        1.0,
        1e-9,
    );
    assert_eq!(desk.succeeds(&["fit", "data.csv", "--quiet"]), "");
}

#[test]
fn the_written_config_repeats_the_run() {
    let desk = Desk::new();
    desk.write(
        "map.csv",
        table("a,b")
            .lines()
            .map(|line| format!("{line},{}\n", line.len() % 3))
            .collect::<String>()
            .replacen(",0", ",c", 1),
    );
    desk.write("points.csv", "time\n3.5\n-1\n");
    let (co2, simulated, draws) =
        (shipped("data/co2.csv"), shipped("simulated.toml"), shipped("prior-draws.toml"));
    let runs: [&[&str]; 7] = [
        &["fit", "data.csv"],
        &[
            "fit",
            "data.csv",
            "--kernel",
            "spline",
            "--kernel",
            "brownian",
            "--set",
            "predict.file=points.csv",
        ],
        &[
            "fit",
            "map.csv",
            "--x",
            "1",
            "--x",
            "c",
            "--y",
            "B",
            "--kernel",
            "matern32",
            "--set",
            "predict.draws=1",
        ],
        &["fit", &co2],
        &["run", &simulated],
        &["run", &simulated, "--set", "data.simulate.function=prior"],
        &["run", &draws],
    ];
    for arguments in runs {
        desk.summary(arguments);
        desk.succeeds(&["run", "out/config.toml", "--out", "again"]);
        for file in ["draws.csv", "config.toml"] {
            assert!(
                desk.read(&format!("out/{file}")) == desk.read(&format!("again/{file}")),
                "{arguments:?}: {file}"
            );
        }
    }
}

#[test]
fn standard_input_is_kept_with_the_results() {
    let desk = Desk::new();
    let input = std::fs::File::open(desk.path("data.csv")).unwrap();
    assert!(desk.command(&["fit", "-", "--out", "piped"]).stdin(input).output().unwrap().status.success());
    let curve = desk.read("piped/curve.csv");
    desk.succeeds(&["run", "piped/config.toml", "--out", "piped"]);
    assert_eq!((desk.read("piped/curve.csv"), desk.read("piped/data.csv")), (curve, desk.read("data.csv")));
}

#[test]
fn errors_name_the_file_the_line_and_the_key() {
    let desk = Desk::new();
    desk.write("bars.csv", "x,y,error\n1,2,0.1\n\n2,3,-0.1\n");
    desk.write("wide.csv", "a,b,c\n1,2,3\n2,3,4\n");
    desk.refuses(&["fit", "bars.csv"], "bars.csv, line 4, column `error`: the error bar -0.1 is negative");
    desk.refuses(&["fit", "wide.csv"], "Its columns are 1 `a`, 2 `b`, 3 `c`");
    desk.refuses(&["fit", "data.csv", "--y", "flox"], "did you mean `flux`?");
    desk.refuses(&["fit", "absent.csv"], "cannot read absent.csv");
    desk.refuses(&["fit", "data.csv", "--kernel", "matern3/2"], "--kernel: `kernel.type`");
    desk.refuses(&["fit", "data.csv", "--set", "kernel.scale"], "KEY=VALUE");
    assert!(!desk.path("results").exists());
}

#[test]
fn column_names_stay_text() {
    let desk = Desk::new();
    desk.write("odd.csv", table("=1+1,<script>\u{1b}"));
    desk.summary(&["fit", "odd.csv"]);
    assert!(desk.read("out/curve.csv").starts_with("'=1+1,mean"));
    for file in ["out/report.html", "out/curve.svg"] {
        assert!(desk.read(file).contains("&lt;script&gt;") && !desk.read(file).contains("<script"));
    }
    assert!(!desk.read("out/curve.svg").contains('\u{1b}'));
}

#[test]
fn list_names_a_kernel_from_another_crate() {
    let listing = Desk::new().succeeds(&["list"]);
    assert!(listing.lines().any(|line| line.contains("gibbs") && line.contains("amplitude, scale, stretch")));
}

#[test]
fn yes_and_no_are_read_as_words_and_bad_counts_name_their_line() {
    let (desk, fit) =
        (Desk::new(), |file| ["fit", file, "--likelihood", "bernoulli", "--kernel", "matern32"]);
    let table = |words: [&str; 2]| {
        format!(
            "dose,ill\n{}",
            (0..30).map(|k| format!("{k},{}\n", words[usize::from(k * 7 % 30 < k)])).collect::<String>()
        )
    };
    desk.write("numbers.csv", table(["0", "1"]));
    let expected = desk.summary(&fit("numbers.csv"))["log_evidence"].clone();
    for words in [["No", "Yes"], ["FALSE", "TRUE"]] {
        desk.write("words.csv", table(words));
        assert_eq!(desk.summary(&fit("words.csv"))["log_evidence"], expected);
    }
    desk.write("words.csv", table(["no", "yes"]) + "30,maybe\n");
    desk.refuses(&fit("words.csv"), "line 32");
    desk.write("counts.csv", "day,cases,people\n1,3,10\n2,4,10\n3,12,10\n4,-1,10\n");
    desk.refuses(&["fit", "counts.csv", "--likelihood", "poisson", "--exposure", "people"], "line 5");
    desk.refuses(
        &["fit", "counts.csv", "--likelihood", "bernoulli", "--trials", "people"],
        "12 successes cannot come from 10 trials",
    );
    desk.refuses(&["fit", "counts.csv", "--exposure", "people"], "an exposure is for the poisson");
}

#[test]
fn a_forecast_goes_on_month_by_month_with_its_season() {
    let desk = Desk::new();
    let pattern = [0.0, -1.0, 2.0, 0.5, 1.0, 3.0, 6.0, 5.0, 0.0, -2.0, -3.0, 4.0];
    let row = |k: usize| {
        let end = ["31", "28", "31", "30", "31", "30", "31", "31", "30", "31", "30", "31"][k % 12];
        format!(
            "{}-{:02}-{end},{}\n",
            2009 + k / 12,
            k % 12 + 1,
            20.0 + pattern[k % 12] + 0.2 * ((k * k) as f64).sin()
        )
    };
    desk.write("sales.csv", format!("month,sales\n{}", (0..36).map(row).collect::<String>()));
    let summary = desk.summary(&["fit", "sales.csv", "--forecast", "1 year"]);
    assert_near(&summary["seasons"][0]["period"], 365.25, 0.0);
    assert_eq!(desk.texts("out/curve.csv", "month")[36..39], ["2012-01-31", "2012-02-29", "2012-03-31"]);
    let means = desk.column("out/curve.csv", "mean");
    assert_eq!(means.len(), 48);
    means[36..].iter().zip(pattern).for_each(|(&mean, own)| assert_near(&mean.into(), 20.0 + own, 0.5));
    assert!(desk.read("out/seasons.svg").contains("trend"));
    desk.refuses(
        &["fit", "data.csv", "--forecast", "2 years"],
        "a duration is only for a length along dates",
    );
    desk.refuses(&["fit", "sales.csv", "--period", "0"], "each above zero");
}

#[test]
fn one_rival_can_be_had_after_all_are_refused() {
    let desk = Desk::new();
    desk.summary(&["fit", "data.csv", "--set", "rivals=false", "--set", "rivals.jumps=true"]);
    let config = desk.read("out/config.toml");
    assert!(config.contains("jumps = true") && config.contains("outliers = false"), "{config}");
}
