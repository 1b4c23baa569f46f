//! The points to predict at: their columns are found and read as those of the data were.

use super::*;

const EFFECT: f64 = -2.5;
const OFFSETS: [(&str, f64); 3] = [("north", 0.6), ("south", -0.6), ("east", 0.0)];
const GROUPED: &str = "kernel = { all.type = 'matern52', own = { type = 'matern52', scale = 99, amplitude = 1, group = 'site' } }";

fn truth(time: f64, depth: f64, offset: f64) -> f64 {
    (time / 4.0).sin() + EFFECT * depth + offset
}

fn fitted(settings: &[&str]) -> Desk {
    let row = |k: usize| {
        let ((site, offset), time, depth) = (OFFSETS[k % 3], (k / 3) as f64, (k * 7 % 10) as f64 / 10.0);
        format!("{time},{},{depth},{site}\n", truth(time, depth, offset) + 0.03 * ((k * k) as f64).cos())
    };
    let desk = Desk::new();
    desk.write("data.csv", format!("time,flux,depth,site\n{}", (0..60).map(row).collect::<String>()));
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    desk.summary(
        &["fit", "data.csv", "--x", "time", "--y", "flux"].into_iter().chain(settings).collect::<Vec<_>>(),
    );
    desk
}

fn means(desk: &Desk, points: &str) -> Vec<f64> {
    desk.write("points.csv", points);
    desk.write("predicted.csv", desk.succeeds(&["predict", "out", "points.csv"]));
    desk.column("predicted.csv", "mean")
}

#[test]
fn covariates_and_groups_in_the_points_count() {
    let desk = fitted(&[GROUPED, "mean.covariates=['depth']"]);
    let found = means(&desk, "site,Depth (m),time\nsouth,0,5\nsouth,0.9,5\nnorth,0,5\n");
    for (found, (depth, offset)) in found.iter().zip([(0.0, -0.6), (0.9, -0.6), (0.0, 0.6)]) {
        assert_near(&(*found).into(), truth(5.0, depth, offset), 0.05);
    }
    assert!(desk.read("predicted.csv").starts_with("time,site,depth,mean,"));
    assert_eq!(desk.texts("predicted.csv", "site"), ["south", "south", "north"]);
    desk.succeeds(&["run", "out/config.toml", "--set", "predict={file='../points.csv'}", "--out", "again"]);
    assert_eq!(desk.read("again/curve.csv"), desk.read("predicted.csv"));
    assert_near(&means(&desk, "time\n5\n")[0].into(), truth(5.0, 0.45, 0.0), 0.05);
}

#[test]
fn a_new_group_and_a_column_that_may_be_misspelt_are_named() {
    let desk = fitted(&[GROUPED, "mean.covariates=['depth']"]);
    means(&desk, "time,site,deep\n5,north,0\n5,west,0\n");
    let (spreads, warnings) =
        (desk.column("predicted.csv", "sd"), desk.warnings(&["predict", "out", "points.csv"]));
    assert!(spreads[0] < 0.05 && spreads[1] > 1.0, "{spreads:?}");
    assert!(
        warnings.contains("no `site` called `west`") && warnings.contains("no column `depth`"),
        "{warnings}"
    );
    desk.write("points.csv", "time,depth\n5,0\n6,\n");
    desk.refuses(&["predict", "out", "points.csv"], "line 3, column `depth`");
}

#[test]
fn a_covariate_that_is_an_input_follows_it() {
    let desk = Desk::new();
    desk.write(
        "line.csv",
        (0..30)
            .map(|k| format!("{k},{}\n", 2.0 * f64::from(k) + 0.1 * f64::from(k * k).cos()))
            .collect::<String>(),
    );
    let settings =
        ["mean.covariates=[1]", "predict={at=[40],derivative=true}", "kernel={type='matern52',scale=3}"];
    desk.summary(
        &[
            &["fit", "line.csv", "--x", "1", "--y", "2"][..],
            &settings.map(|setting| ["--set", setting]).concat(),
        ]
        .concat(),
    );
    assert_near(&desk.column("out/curve.csv", "mean")[0].into(), 80.0, 0.2);
    assert_near(&desk.column("out/curve.csv", "derivative_mean")[0].into(), 2.0, 0.02);
}

#[test]
fn several_inputs_under_other_names_are_refused() {
    let desk = fitted(&["data.x=['time','depth']", "kernel.type=matern52"]);
    assert_eq!(means(&desk, "depth,time\n0.5,5\n"), means(&desk, "5,0.5\n"));
    desk.write("points.csv", "metres,hour\n0.5,5\n");
    desk.refuses(&["predict", "out", "points.csv"], "there is no column `time`");
}

#[test]
fn a_table_without_a_header_serves_as_its_own_points() {
    let desk = Desk::new();
    desk.write("bare.txt", "9 1 2.1\n9 2 2.9\n9 3 4.2\n9 4 4.8\n9 5 6.1\n");
    desk.summary(&["fit", "bare.txt", "--x", "2", "--y", "3"]);
    desk.write("predicted.csv", desk.succeeds(&["predict", "out", "bare.txt"]));
    assert_eq!(desk.column("predicted.csv", "column 2"), [1.0, 2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn no_point_is_lost_or_joined_to_its_neighbour() {
    let desk = fitted(&["mean.covariates=['depth']"]);
    let faulty = [
        ("time,depth\n1O,5\n2,5\n3,5\n", "line 2"),
        ("hour,heat\n3,7\n4,8\n", "no column `time`"),
        ("time\nNA\n2\n3\n", "line 2"),
        ("time\n1O\n2\n3\n", "line 2"),
        ("1O\n2\n3\n", "no column `time`"),
        ("time,depth,depth\n1,0,0\n", "could be column 2 or 3"),
    ];
    for (points, words) in faulty {
        desk.write("points.csv", points);
        desk.refuses(&["predict", "out", "points.csv"], words);
    }
    assert_eq!(means(&desk, "time\n3,5\n4,5\n"), means(&desk, "time\n3.5\n4.5\n"));
    desk.write("points.csv", "time\n1\n#2\n3\n");
    assert!(desk.warnings(&["predict", "out", "points.csv"]).contains("are no points: 1"));
}

#[test]
fn an_input_does_not_pass_for_a_covariate_whose_name_differs_in_case() {
    let desk = fitted(&["mean.covariates=['depth']"]);
    let expected = means(&desk, "time\n5\n");
    desk.write("data.csv", desk.read("data.csv").replacen("time,flux,depth", "t,flux,T", 1));
    desk.summary(&["fit", "data.csv", "--x", "t", "--y", "flux", "--set", "mean.covariates=['T']"]);
    assert_eq!(means(&desk, "t\n5\n"), expected);
}
