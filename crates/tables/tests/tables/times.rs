//! Dates, elapsed times and new points, and dates written back.

use tables::{Cells, DateFormat, Kind, Measure, Options, TableError, Values, parse_date};

use crate::common::{assert_refused, memory_column, table, text_column};

/// 2020-01-01 10:00:00 UTC, as `date +%s` has it.
const TEN_O_CLOCK: i64 = 1_577_872_800;

fn times(cells: &[&str]) -> Result<Values, TableError> {
    text_column("t", cells, Kind::NumbersOrTimes)
}

#[test]
fn negative_years() {
    // From NumPy's datetime64.
    let days = [-902_149.0, -902_149.0, -902_149.0, -719_528.0, -536_906.0];
    let cells = ["-0500-01-01", "-500-01-01", "-000500-01-01 00:00", "0000-01-01", "0500-01-01"];
    assert_eq!(times(&cells).unwrap().numbers, days);
    for unsigned_if_misread in ["-0500/01/01", "1 Jan -0500", "-0500-03"] {
        assert_refused(times(&["0500-01-01", unsigned_if_misread]), "line 3");
    }
}

#[test]
fn two_digits_beside_a_month_are_a_year_only_if_the_column_shows_it() {
    for days in [
        &["Jan 10", "Jan 11", "Jan 12"][..],
        &["Jan 30", "Jan 31", "Feb 01"],
        &["Jan-10"],
        &["10-Jan", "11-Jan"],
    ] {
        assert_refused(times(days), "Write the year in four digits");
    }
    assert_refused(times(&["Jan 10 12:00", "Feb 10 12:00"]), "Write the year in four digits");
    assert_eq!(times(&["Jan-10", "Feb-10", "Mar-10"]).unwrap().numbers, [14610.0, 14641.0, 14669.0]);
    assert_eq!(times(&["Oct-09", "Jan-10"]).unwrap().numbers, [14518.0, 14610.0]);
    assert_eq!(times(&["Jan-99", "Jan-10"]).unwrap().numbers, [10592.0, 14610.0]);
    assert_eq!(["Jan 10", "Jan-99"].map(parse_date), [None, Some(10592.0)]);
}

#[test]
fn a_named_zone_needs_its_offset() {
    assert_refused(times(&["2020-01-01T09:00:00[Asia/Tokyo]"]), "without its offset");
    let read = times(&["2020-01-01T09:00:00+09:00[Asia/Tokyo]", "2020-01-01T12:00[UTC]"]).unwrap();
    assert_eq!((read.numbers, read.measure), (vec![18262.0, 18262.5], Measure::Date { is_utc: true }));
}

#[test]
fn close_times_are_seconds_since_the_earliest() {
    for (gap, is_close) in [(100, true), (99_999, true), (100_000, false), (123_000, false)] {
        let offsets: Vec<i64> = (0..30).rev().map(|k| k * gap).collect();
        let cells: Vec<String> =
            offsets.iter().map(|offset| format!("2020-01-01 10:00:00.{offset:09}")).collect();
        let ticks: Vec<i64> = offsets.iter().map(|offset| TEN_O_CLOCK * 1_000_000_000 + offset).collect();
        let read = times(&cells.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
        let (expected, unit): (Vec<f64>, _) = match is_close {
            true => (
                offsets.iter().map(|&at| at as f64 / 1e9).collect(),
                Some("seconds since 2020-01-01 10:00:00"),
            ),
            false => (ticks.iter().map(|tick| (tick / 1000) as f64 / 86_400e6).collect(), None),
        };
        assert_eq!((&read.numbers, read.measure.unit().as_deref()), (&expected, unit));
        let in_memory = Cells::Moments { ticks, nanoseconds_per_tick: 1, is_utc: false };
        assert_eq!(memory_column(in_memory, Kind::NumbersOrTimes), Ok(read));
    }
}

#[test]
fn elapsed_times_are_hours() {
    let forms = [
        ("24:15:00", 24.25),
        ("-0:15:00", -0.25),
        ("1 day, 0:15:00", 24.25),
        ("0 days 00:15:00", 0.25),
        ("-1 days +23:45:00", -0.25),
        ("0:00:04.5", 0.00125),
        ("1:30 PM", 13.5),
        ("07:30.0", 0.125),
        ("PT08H30M00S", 8.5),
    ];
    for (cell, hours) in forms {
        let read = times(&[cell]).unwrap();
        assert_eq!((read.numbers, read.measure), (vec![hours], Measure::Hours), "{cell}");
    }
    assert_refused(times(&["0:15:00", "0:75:00"]), "line 3");
    assert_refused(times(&["15:45"]), "`(h:mm)` or `(m:ss)`");
    for (name, hours) in [("t (hh:mm)", 15.75), ("t [h]", 15.75), ("t (mm:ss)", 0.2625)] {
        assert_eq!(text_column(name, &["15:45"], Kind::NumbersOrTimes).unwrap().numbers, [hours]);
    }
}

#[test]
fn a_clock_that_passes_midnight_is_refused() {
    let night = ["23:30:00", "23:50:00", "00:10:00", "00:30:00"];
    assert_refused(times(&night), "line 4, column `t`: the clock seems to pass midnight");
    assert_refused(times(&[night[3], night[2], night[1], night[0]]), "line 4");
    assert_refused(times(&["21:00:00", "21:10:00", "03:00:00"]), "midnight");
    assert_refused(times(&["0:00:00", "8:00:00", "16:00:00", "0:00:00"]), "midnight");
    let replicates = ["0:00:00", "1:00:00", "14:00:00", "0:00:00", "1:00:00", "14:00:00"];
    let shuffled = ["9:00:00", "3:00:00", "12:00:00", "23:00:00", "1:00:00", "7:00:00", "2:00:00"];
    assert!(times(&replicates).is_ok() && times(&shuffled).is_ok());
    let wells = table("well,t\na,0:00:00\na,11:00:00\na,22:00:00\nb,0:00:00\nb,11:00:00\n");
    assert!(wells.read(&[(0, Kind::Labels), (1, Kind::NumbersOrTimes)], &Options::default()).is_ok());
}

#[test]
fn new_points_take_the_measure_of_the_data() {
    let seconds = |is_utc| Measure::Seconds { since: (TEN_O_CLOCK, 500_000_000), is_utc };
    let date = |is_utc| Measure::Date { is_utc };
    let point = |measure, cell| text_column("t", &[cell], Kind::Like(measure));
    let accepted = [
        (date(true), "2020-01-01 12:00", 18262.5),
        (date(false), "2020-01-01T13:00+01:00", 18262.5),
        (Measure::Hours, "1:30:00", 1.5),
        (Measure::Hours, "1.5", 1.5),
        (seconds(true), "2020-01-01 10:00:02", 1.5),
        (seconds(false), "1.5", 1.5),
    ];
    for (measure, cell, number) in accepted {
        assert_eq!(point(measure, cell), Ok(Values { numbers: vec![number], measure, ..Values::default() }));
    }
    assert_refused(point(date(false), "18262"), "expected a date");
    assert_refused(point(Measure::Number, "2020-01-01"), "expected a number");
    assert_refused(point(Measure::Hours, "2020-01-01"), "expected an elapsed time");
    assert_refused(point(seconds(false), "1:30:00"), "expected a date, or a number of seconds since");
    assert_refused(point(seconds(false), "2020-01-01T10:00Z"), "has a time zone");
}

#[test]
fn written_dates_read_back() {
    let cells = [
        "2020-01-01",
        "2020-01-01 10:00:00",
        "2020-01-01 10:00:00+00:00",
        "2020-01-01 00:00:00+00:00",
        "1958-03-29 10:00:00.000250",
        "-0500-01-01",
        "-9000-03-01 10:20:31",
        "0050-12-31 23:59:59",
    ];
    for cell in cells {
        let read = times(&[cell]).unwrap();
        let format =
            DateFormat::of(read.numbers.iter().copied(), read.measure == Measure::Date { is_utc: true });
        assert_eq!(format.text(read.numbers[0]), cell);
    }
    assert_eq!(DateFormat::of([1e12].into_iter(), false).text(1e12), "1000000000000");
}
