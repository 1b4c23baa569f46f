//! `predict`, on folders of this release and of earlier ones, and dates from end to end.

use super::*;

#[test]
fn a_moved_folder_predicts_the_same_without_its_data() {
    let derivative = [
        "--set",
        "predict.derivative=true",
        "--set",
        "data.exclude=[3, 5]",
        "--set",
        "mean.covariates=[1]",
        "--x",
        "1",
        "--y",
        "2",
    ];
    for options in [&[][..], &["--kernel", "two-scale"], &derivative] {
        let desk = Desk::new();
        desk.summary(&[&["fit", "data.csv"], options].concat());
        std::fs::rename(desk.path("out"), desk.path("moved")).unwrap();
        std::fs::remove_file(desk.path("data.csv")).unwrap();
        assert!(
            desk.succeeds(&["predict", "moved", "moved/curve.csv"]) == desk.read("moved/curve.csv"),
            "{options:?}"
        );
    }
}

#[test]
fn a_folder_of_format_1_still_opens() {
    let (desk, folder) = (Desk::new(), shipped("../tests/format-1"));
    let curve = format!("{folder}/curve.csv");
    desk.write("again.csv", desk.succeeds(&["predict", &folder, &curve]));
    for name in ["mean", "sd", "obs_q975"] {
        desk.column("again.csv", name)
            .into_iter()
            .zip(desk.column(&curve, name))
            .for_each(|(a, b)| assert_near(&a.into(), b, 1e-6));
    }
}

#[test]
fn a_damaged_or_newer_folder_is_refused() {
    let desk = Desk::new();
    desk.summary(&["fit", "data.csv"]);
    let posterior = desk.read("out/posterior.json");
    for (contents, words) in [
        (posterior.replacen("\"format\":2", "\"format\":9", 1), "has format 9"),
        (posterior[..99].into(), "damaged"),
    ] {
        desk.write("out/posterior.json", contents);
        desk.refuses(&["predict", "out", "data.csv"], words);
    }
    desk.refuses(&["predict", ".", "data.csv"], "has no posterior.json");
}

#[test]
fn dates_go_in_and_come_out() {
    let desk = Desk::new();
    let dated = table("day,flux")
        .lines()
        .skip(1)
        .zip(1..)
        .map(|(line, day)| format!("{day}/03/2020,{}\n", line.split_once(',').unwrap().1))
        .collect::<String>();
    desk.write("dated.csv", format!("day,flux\n{dated}"));
    let plain = desk.summary(&["fit", "data.csv", "--set", "kernel.scale=7", "--set", "predict.at=[3.5]"]);
    let mean = desk.column("out/curve.csv", "mean")[0];
    let summary = desk.summary(&[
        "fit",
        "dated.csv",
        "--set",
        "kernel.scale=1 week",
        "--set",
        "predict.at=[2020-03-04T12:00:00]",
    ]);
    assert_eq!(summary["log_evidence"], plain["log_evidence"]);
    assert_eq!(
        (desk.texts("out/curve.csv", "day"), desk.column("out/curve.csv", "mean")),
        (vec!["2020-03-04T12:00:00".into()], vec![mean])
    );
    assert!(
        desk.read("out/curve.svg").contains("2020-03-")
            && desk.texts("out/residuals.csv", "day")[0] == "2020-03-01"
    );
    desk.write("points.csv", "day\n04/03/2020 12:00\n");
    assert!(desk.succeeds(&["predict", "out", "points.csv"]) == desk.read("out/curve.csv"));
    desk.refuses(&["fit", "dated.csv", "--set", "predict.at=[2020]"], "expected a date");
    desk.refuses(&["fit", "data.csv", "--set", "kernel.scale=1 week"], "only for a length along dates");
}
