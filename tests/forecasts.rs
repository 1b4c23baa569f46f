//! Forecasts and periods of dated tables.

use super::*;

fn dated(times: impl Iterator<Item = String>) -> String {
    let rows = times.zip(0..).map(|(time, k)| format!("{time},{:.3}\n", f64::from(k * k).cos()));
    format!("time,y\n{}", rows.collect::<String>())
}

#[test]
fn weekends_stay_closed() {
    let desk = Desk::new();
    // The first of March 2021 was a Monday.
    let weekdays = (1..=26).filter(|day| (day - 1) % 7 < 5);
    desk.write("shop.csv", dated(weekdays.map(|day| format!("2021-03-{day:02}"))));
    desk.summary(&["fit", "shop.csv", "--forecast", "5 days"]);
    assert_eq!(
        desk.texts("out/curve.csv", "time")[19..],
        ["2021-03-26", "2021-03-29", "2021-03-30", "2021-03-31"]
    );
}

#[test]
fn hours_stay_whole() {
    let desk = Desk::new();
    desk.write("hours.csv", dated((0..24).map(|hour| format!("2021-03-01 {hour:02}:00"))));
    desk.summary(&["fit", "hours.csv", "--forecast", "30 days"]);
    assert_eq!(desk.texts("out/curve.csv", "time").last().unwrap(), "2021-03-31 23:00:00");
}

#[test]
fn a_period_in_the_wrong_unit_is_refused() {
    let desk = Desk::new();
    desk.write("months.csv", dated((0..36).map(|k| format!("{}-{:02}-01", 2020 + k / 12, 1 + k % 12))));
    desk.refuses(&["fit", "months.csv", "--period", "12"], "give a unit");
    desk.refuses(&["fit", "months.csv", "--period", "1 yr"], "months or years");
    assert!(desk.succeeds(&["fit", "months.csv", "--period", "1 year"]).contains("`mean.periods` as given"));
}
