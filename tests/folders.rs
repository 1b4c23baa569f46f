//! A run's folder replaces an earlier run's files and nothing else.

use super::*;

fn names(desk: &Desk, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(desk.path(folder)).unwrap();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_failed_run_leaves_earlier_results_untouched() {
    let desk = Desk::new();
    desk.summary(&["fit", "data.csv"]);
    let before = desk.read("out/summary.json");
    desk.refuses(&["fit", "data.csv", "--out", "out", "--set", "inference.solver=basis"], "cannot serve");
    assert_eq!(
        (desk.read("out/summary.json"), names(&desk, ".")),
        (before, ["data.csv", "out"].map(String::from).into())
    );
}

#[test]
fn stale_results_go_and_other_files_stay() {
    for kept in ["out/notes.txt", "out/plots/mine.png"] {
        let desk = Desk::new();
        desk.summary(&["fit", "data.csv"]);
        desk.write(kept, "mine");
        desk.summary(&["run", &shipped("prior-draws.toml")]);
        assert_eq!(desk.read(kept), "mine");
        assert!(!desk.path("out/curve.csv").exists() && desk.path("out/fields.svg").exists());
        assert_eq!(names(&desk, "."), ["data.csv", "out"]);
    }
}

#[test]
fn a_file_that_no_run_wrote_is_never_overwritten() {
    for name in ["config.toml", "curve.csv", "summary.json"] {
        let desk = Desk::new();
        desk.write(name, "mine");
        desk.refuses(&["fit", "data.csv", "--out", "."], "is not from an earlier run");
        assert_eq!((desk.read(name), names(&desk, ".").len()), ("mine".into(), 2));
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let desk = Desk::new();
    desk.summary(&["fit", "data.csv"]);
    desk.refuses(
        &["fit", "out/curve.csv", "--x", "1", "--y", "mean", "--out", "out"],
        "is an input of this run",
    );
    desk.refuses(&["fit", "data.csv", "--out", "data.csv/out"], "data.csv is a file");
}

#[test]
fn a_killed_run_leaves_one_whole_result() {
    let desk = Desk::new();
    let arguments = |points: &'static str| ["fit", "data.csv", "--out", "out", "--quiet", "--set", points];
    let grids = ["predict.grid={range=[0,1],points=3000}", "predict.grid={range=[0,1],points=4000}"];
    let start = std::time::Instant::now();
    desk.succeeds(&arguments(grids[0]));
    let whole = start.elapsed();
    for k in 0..16 {
        let mut child = desk.command(&arguments(grids[k as usize % 2])).spawn().unwrap();
        std::thread::sleep(whole * (8 + k) / 16);
        child.kill().and_then(|()| child.wait()).unwrap();
        let rows = desk.column("out/curve.csv", "obs_q975").len();
        assert_eq!(desk.column("out/draws.csv", "draw_8").len(), rows);
        assert!(
            desk.read("out/config.toml").contains(&format!("points = {rows}"))
                && desk.read("out/report.html").ends_with("</html>")
        );
    }
}
