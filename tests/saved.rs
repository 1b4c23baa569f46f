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
    for folder in ["../tests/format-1", "../tests/format-1-dated"].map(shipped) {
        let (desk, curve) = (Desk::new(), format!("{folder}/curve.csv"));
        desk.write("again.csv", desk.succeeds(&["predict", &folder, &curve]));
        desk.succeeds(&["run", &format!("{folder}/config.toml"), "--out", "rerun"]);
        for (file, name) in ["again.csv", "rerun/curve.csv"]
            .into_iter()
            .flat_map(|file| ["mean", "sd", "obs_q975"].map(|name| (file, name)))
        {
            desk.column(file, name)
                .into_iter()
                .zip(desk.column(&curve, name))
                .for_each(|(a, b)| assert_near(&a.into(), b, 1e-6));
        }
    }
}

#[test]
fn format_1_takes_covariates_and_says_that_it_lacks_the_names_of_groups() {
    let (desk, folder) = (Desk::new(), shipped("../tests/format-1-dated"));
    desk.write("points.csv", "day,rain\n2020-03-04,0\n2020-03-04,2\n");
    desk.write("curve.csv", desk.succeeds(&["predict", &folder, "points.csv"]));
    let means = desk.column("curve.csv", "mean");
    assert_near(&(means[1] - means[0]).into(), 2.0 * 0.5, 0.1);
    desk.write("points.csv", "day,plot\n2020-03-04,a\n");
    desk.refuses(&["predict", &folder, "points.csv"], "does not hold the names of the groups in `plot`");
}

fn copy_of_format_1(desk: &Desk) {
    for entry in std::fs::read_dir(shipped("../tests/format-1")).unwrap().map(Result::unwrap) {
        desk.write(&format!("old/{}", entry.file_name().display()), std::fs::read(entry.path()).unwrap());
    }
}

#[test]
fn data_that_are_cut_short_are_refused() {
    let desk = Desk::new();
    desk.summary(&["fit", "data.csv"]);
    copy_of_format_1(&desk);
    for folder in ["out", "old"] {
        let bytes = std::fs::read(desk.path(&format!("{folder}/data.bin"))).unwrap();
        desk.write(&format!("{folder}/data.bin"), &bytes[..bytes.len() - 48]);
        desk.refuses(&["predict", folder, &format!("{folder}/curve.csv")], "data.bin is cut short");
    }
}

#[test]
fn a_stored_config_says_that_its_table_has_changed() {
    let desk = Desk::new();
    let rerun = |folder: &str| desk.warnings(&["run", &format!("{folder}/config.toml"), "--out", "again"]);
    desk.summary(&["fit", "data.csv"]);
    copy_of_format_1(&desk);
    assert!(!rerun("out").contains("has changed") && !rerun("old").contains("has changed"));
    desk.write("data.csv", desk.read("data.csv").replace("\n7,", "\n7.5,"));
    assert!(rerun("out").contains("data.csv has changed since this config was stored"));
    desk.write("old/data.csv", desk.read("old/data.csv").lines().take(11).collect::<Vec<_>>().join("\n"));
    assert!(rerun("old").contains("That run fitted 20 rows, and this one fits 10"));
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
        (vec!["2020-03-04 12:00:00".into()], vec![mean])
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
