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

#[test]
fn a_default_folder_of_other_data_is_left_alone() {
    let desk = Desk::new();
    desk.write("b/data.csv", table("hour,mass"));
    let piped = || {
        desk.command(&["fit", "-"])
            .stdin(std::fs::File::open(desk.path("data.csv")).unwrap())
            .output()
            .unwrap()
    };
    for _ in 0..2 {
        assert!(piped().status.success());
        desk.succeeds(&["fit", "data.csv"]);
        assert!(desk.warnings(&["fit", "b/data.csv"]).contains("results/data holds a run of other data"));
    }
    assert_eq!(names(&desk, "results"), ["data", "data-2", "data-3"]);
    assert_eq!(desk.read("results/data/data.csv"), desk.read("data.csv"));
    assert!(
        desk.read("results/data-2/curve.csv").starts_with("time,")
            && desk.read("results/data-3/curve.csv").starts_with("hour,")
    );
}

#[cfg(unix)]
mod unix {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_protected_folder_or_result_is_refused() {
        let desk = Desk::new();
        desk.summary(&["fit", "data.csv"]);
        let before = desk.read("out/summary.json");
        for place in ["out", "out/curve.csv"] {
            set_permissions(desk.path(place), Permissions::from_mode(0o555)).unwrap();
            // The fit would fail, so the refusal comes before it.
            desk.refuses(
                &["fit", "data.csv", "--out", "out", "--set", "inference.solver=basis"],
                "is write-protected",
            );
            set_permissions(desk.path(place), Permissions::from_mode(0o755)).unwrap();
        }
        assert_eq!(desk.read("out/summary.json"), before);
    }

    #[test]
    fn a_shared_folder_keeps_its_group_and_its_mode() {
        for mode in [0o2775, 0o770] {
            let desk = Desk::new();
            std::fs::create_dir(desk.path("out")).unwrap();
            // Only root may give a folder to a group that it is not in.
            let _ = std::os::unix::fs::chown(desk.path("out"), None, Some(4321));
            set_permissions(desk.path("out"), Permissions::from_mode(mode)).unwrap();
            let facts = |name: &str| desk.path(name).metadata().map(|own| (own.gid(), own.mode())).unwrap();
            let before = facts("out");
            desk.summary(&["fit", "data.csv"]);
            assert_eq!(facts("out"), before);
            assert!(mode < 0o2000 || facts("out/curve.csv").0 == before.0);
        }
    }

    fn unfinished(desk: &Desk) -> Vec<String> {
        [".", "out"]
            .into_iter()
            .flat_map(|folder| names(desk, folder))
            .filter(|name| name.starts_with('.'))
            .collect()
    }

    /// Sends a signal to a batch, which writes as it fits, once that has begun.
    fn interrupt(desk: &Desk, signal: &str) -> Option<i32> {
        let mut child =
            desk.command(&["fit", "many.csv", "--by", "id", "--out", "out", "--quiet"]).spawn().unwrap();
        while !unfinished(desk).iter().any(|name| desk.path(&format!("out/{name}/run/curve.csv")).exists()) {
            assert!(child.try_wait().unwrap().is_none(), "the run ended too soon");
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        child.wait().unwrap().signal()
    }

    #[test]
    fn an_interrupted_run_cleans_up_and_a_killed_one_is_cleaned_up_after() {
        let desk = Desk::new();
        let rows = |id| table("").lines().skip(1).map(|line| format!("{id},{line}\n")).collect::<String>();
        desk.write("many.csv", format!("id,x,y\n{}", (0..5000).map(rows).collect::<String>()));
        desk.summary(&["fit", "data.csv"]);
        let before = desk.read("out/summary.json");
        assert_eq!((interrupt(&desk, "INT"), unfinished(&desk).len()), (Some(2), 0));
        assert_eq!((interrupt(&desk, "KILL"), unfinished(&desk).len()), (Some(9), 1));
        assert_eq!(desk.read("out/summary.json"), before);
        desk.summary(&["fit", "data.csv"]);
        assert_eq!(unfinished(&desk), [""; 0]);
    }
}
