//! `--by`.

use super::*;

const LABELS: [&str; 4] = ["<script>", "=1+1", "../x", "lonely"];

fn desk() -> Desk {
    let desk = Desk::new();
    let rows = table("")
        .lines()
        .skip(1)
        .flat_map(|line| LABELS[..3].iter().map(move |label| format!("{label},{line}\n")))
        .collect::<String>();
    desk.write("many.csv", format!("star,time,flux\n{rows}lonely,1,2\n"));
    desk
}

#[test]
fn each_group_is_fitted_as_it_is_alone_and_a_bad_one_stops_no_other() {
    let desk = desk();
    let alone = desk.summary(&["fit", "data.csv"]);
    let curve = desk.column("out/curve.csv", "q975");
    assert_eq!(desk.summary(&["fit", "many.csv", "--by", "star"])["failed"], 1);
    assert_eq!(desk.column("out/curve.csv", "q975"), curve.repeat(3));
    let cell = |name| desk.texts("out/summary.csv", name)[1].parse::<f64>().unwrap();
    assert_eq!(alone["hyperparameters"]["kernel.scale"]["median"], cell("kernel.scale.median"));
    assert_eq!(alone["log_evidence"], cell("log_evidence"));
    assert!(desk.texts("out/summary.csv", "error")[3].contains("only one row"));
    desk.refuses(
        &["fit", "many.csv", "--by", "star", "--set", "inference.solver=basis"],
        "no group could be fitted",
    );
}

#[test]
fn labels_stay_text() {
    let desk = desk();
    let summary = desk.summary(&["fit", "many.csv", "--by", "star"]);
    assert_eq!(desk.texts("out/summary.csv", "star"), ["<script>", "'=1+1", "../x", "lonely"]);
    assert!(
        ["report.html", "curves.svg"]
            .iter()
            .all(|file| !desk.read(&format!("out/{file}")).contains("<script"))
    );
    assert_eq!(summary["files"].as_array().unwrap().len(), 7);
    assert_eq!(std::fs::read_dir(desk.path(".")).unwrap().count(), 3);
}

#[test]
fn each_group_has_its_own_rivals() {
    let desk = Desk::new();
    let row = |k: i32| {
        let x = f64::from(k / 2);
        let step = if k % 2 == 1 && x > 30.5 { 4.0 } else { 0.0 };
        format!(
            "{x},{},{}\n",
            (x / 9.0).sin() + step + 0.1 * f64::from(k * k).sin(),
            ["even", "broken"][k as usize % 2]
        )
    };
    desk.write("two.csv", format!("x,y,kind\n{}", (0..120).map(row).collect::<String>()));
    desk.summary(&["fit", "two.csv", "--by", "kind", "--set", "predict.at=[30, 31]"]);
    let means = desk.column("out/curve.csv", "mean");
    let rises = [means[1] - means[0], means[3] - means[2]];
    assert_near(&rises[0].min(rises[1]).into(), -0.1, 0.1);
    assert_near(&rises[0].max(rises[1]).into(), 3.9, 0.3);
}

#[test]
fn a_group_too_small_for_rivals_has_the_columns_of_the_others() {
    let desk = Desk::new();
    let row =
        |k: i32| format!("{},{k},{:.3}\n", if k < 30 { "long" } else { "short" }, f64::from(k * k).cos());
    desk.write("sites.csv", format!("site,x,y\n{}", (0..36).map(row).collect::<String>()));
    let printed = desk.succeeds(&["fit", "sites.csv", "--by", "site", "--x", "x", "--y", "y"]);
    assert!(printed.contains("Fitted 2 of 2 groups"), "{printed}");
}
