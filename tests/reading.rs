//! What the command says of the table that it read.

use super::*;

#[test]
fn the_terminal_names_the_columns_and_counts_the_rows() {
    let desk = Desk::new();
    desk.write("bars.csv", "t,flux,flux_err\n1,2.1,0.1\n# cloud\n2,2.9,0.1\n3,,0.1\n4,4.8,0.1\n");
    let printed = desk.succeeds(&["fit", "bars.csv"]);
    assert!(
        printed.starts_with("x = t, y = flux, error bars = flux_err: 3 rows and 1 line of comment."),
        "{printed}"
    );
    assert!(desk.read("results/bars/report.html").contains("At each point, the band holds"));
}

#[test]
fn an_empty_column_of_error_bars_is_left_out_unless_it_is_named() {
    let desk = Desk::new();
    desk.write("bars.csv", "t,flux,flux_err\n1,2.1,NaN\n2,2.9,NaN\n3,4.2,\n");
    assert_eq!(desk.summary(&["fit", "bars.csv"])["n"], 3);
    desk.refuses(&["fit", "bars.csv", "--err", "flux_err"], "3 more with a missing value");
}

#[test]
fn elapsed_time_is_in_hours_and_says_so() {
    let desk = Desk::new();
    let row = |k: i32| {
        format!(
            "{}:{:02}:00,{}\n",
            k * 90 / 60,
            k * 90 % 60,
            0.3 * f64::from(k) + 0.01 * f64::from(k * k).cos()
        )
    };
    desk.write("growth.csv", format!("Time,od\n{}", (0..20).map(row).collect::<String>()));
    assert_eq!(desk.summary(&["fit", "growth.csv"])["columns"]["x"][0], "Time (hours)");
    assert_eq!(desk.column("out/residuals.csv", "Time (hours)")[19], 28.5);
    for points in ["Time\n25:30:00\n", "Time (hours)\n25.5\n"] {
        desk.write("points.csv", points);
        desk.write("predicted.csv", desk.succeeds(&["predict", "out", "points.csv"]));
        assert_near(&desk.column("predicted.csv", "mean")[0].into(), 5.1, 0.02);
    }
    desk.write("growth.csv", desk.read("growth.csv").replace("Time", "Time (min)"));
    desk.summary(&["fit", "growth.csv"]);
    assert!(desk.succeeds(&["predict", "out", "out/curve.csv"]).starts_with("Time (hours),"));
    desk.write("points.csv", "Time (min)\n30\n");
    assert!(desk.warnings(&["predict", "out", "points.csv"]).contains("are taken as hours"));
}

#[test]
fn groups_in_another_encoding_stay_apart() {
    let desk = Desk::new();
    let rows = |site: u8| {
        (0..5).flat_map(move |k| [&[site][..], format!("ki,{k},{}\n", k * k % 7).as_bytes()].concat())
    };
    desk.write(
        "sites.csv",
        b"site,x,y\n".iter().copied().chain(rows(0xe4)).chain(rows(0xf6)).collect::<Vec<u8>>(),
    );
    desk.refuses(&["fit", "sites.csv", "--by", "site"], "data.encoding");
    desk.summary(&["fit", "sites.csv", "--by", "site", "--set", "data.encoding=windows-1252"]);
    assert_eq!(desk.texts("out/summary.csv", "site"), ["äki", "öki"]);
}

#[test]
fn a_block_below_the_table_is_reported() {
    let desk = Desk::new();
    desk.write("plate.csv", table("time,flux") + ",\nResults,\nMax V,fast\n");
    assert!(desk.warnings(&["fit", "plate.csv", "--out", "out"]).contains("ends before line 33"));
    assert_eq!(desk.column("out/residuals.csv", "flux").len(), 30);
}

#[test]
fn the_warnings_of_groups_reach_the_terminal_and_the_report() {
    let desk = Desk::new();
    let rows =
        |site: &str| table("").lines().skip(1).map(|line| format!("{site},{line}\n")).collect::<String>();
    desk.write("sites.csv", format!("site,x,y\n{}{}b,31,NA\n", rows("a"), rows("b")));
    let said = "site b: 1 row has a missing value";
    assert!(desk.warnings(&["fit", "sites.csv", "--by", "site", "--out", "out"]).contains(said));
    assert!(desk.read("out/report.html").contains(said));
}
