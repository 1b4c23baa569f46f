//! Every line is a row, heading, a comment, blank, part of a closing block, or an error.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tables::{Column, Kind, Lines, Options, Table};

use crate::common::{assert_refused, column_of, numbers, table};

#[test]
fn stray_quotes_swallow_no_rows() {
    let files = [
        "x,y,note\n1,5,ok\n2,6,\"big one\n3,7,ok\n4,8,ok\n",
        "x\ty\tnote\n1\t5\t\"\n2\t6\tok\n3\t7\t\"\n4\t8\t\"\n",
        "x\ta\tb\ty\n1\tp\tq\t5\n2\t\"\t\"\t6\n3\tp\tq\t7\n4\tp\tq\t8\n",
        "x,y,\"note\n1,5,ok\n2,6,12\"\n3,7,ok\n4,8,ok\n",
        "\"Run 7\nx,y,note\n1,5,ok\n2,6,ok\n3,7,12\"\n4,8,ok\n",
        "x,y,note\n1,5,ok\n# see,\"this\n2,6,ok\n3,7,12\"\n4,8,ok\n",
        "x,y,note\n1,5,\"big\n2,6,ok\n3,7,\"two\nlines\"\n4,8,ok\n",
    ];
    for file in files {
        assert_eq!(numbers(file, "y"), Ok(vec![5.0, 6.0, 7.0, 8.0]), "{file}");
    }
    for paired in
        ["x,y,note\n1,5,ok\n2,6,\"big\n3,7,ok\n4,8,12\"\n", "id,x,y\na,1,5\n\"b,2,6\nc\",3,7\nd,4,8\n"]
    {
        assert_refused(numbers(paired, "y"), "line 3: a quote");
    }
}

#[test]
fn quoted_notes_may_have_line_breaks() {
    let note = "\"cloudy, 12 mm\n\nsee \"\"log\"\", page 3\n2020\"";
    for row in ["N,X,Y", "X,N,Y", "X,Y,N"] {
        let line =
            |x: &str, y: &str, note: &str| row.replace('X', x).replace('Y', y).replace('N', note) + "\n";
        let table =
            table([line("x", "\"y\n(mV)\"", "note"), line("1", "5", note), line("2", "6", note)].concat());
        assert_eq!(column_of(&table, "y", Kind::Numbers).unwrap().numbers, [5.0, 6.0], "{row}");
        let labels = column_of(&table, "note", Kind::Labels).unwrap().labels;
        assert_eq!(labels, ["cloudy, 12 mm\n\nsee \"log\", page 3\n2020"]);
        assert_eq!(table.lines(), Lines { rows: 8, heading: 2, ..Lines::default() });
        assert!(table.fault(1, 0, "").to_string().contains("line 7"));
    }
}

#[test]
fn a_spoilt_first_row_is_not_heading() {
    let rest = "2,6\n3,7\n4,8\n5,9\n";
    for first in ["1,oops", "1x,5", "#REF!,#REF!", "1,<0.6"] {
        let file = table(format!("{first}\n{rest}"));
        assert_refused(file.read(&[(0, Kind::Numbers), (1, Kind::Numbers)], &Options::default()), "line 1");
    }
    for first in ["1;5", "1x,5x", "1,oops,7", "<1,<5"] {
        assert_refused(numbers(format!("x,y\n{first}\n{rest}"), "y"), "line 2");
    }
    assert_refused(numbers("x,ok\nl,yes\n2,no\n3,yes\n4,no\n", "x"), "line 2");
    assert_eq!(table(format!("x,y\nNA,NA\n{rest}")).lines().rows, 5);
    assert_eq!(table(format!("time,600\n{rest}")).names(), ["time", "600"]);
}

#[test]
fn spreadsheet_errors_are_not_comments() {
    for error in ["#DIV/0!", "#NAME?", "####", "#WERT!", "#¡VALOR!", "#ДЕЛ/0!", "#NV", "#N/D", "Err:502"]
    {
        for (file, line) in [("x,y\n1,5\nE,6\n3,7\n4,8\n", 3), ("x y\nE 6\n1 5\n3 7\n4 8\n", 2)] {
            let file = file.replace('E', error);
            assert_refused(
                numbers(&file, "x"),
                &format!("line {line}, column `x`: `{error}` is a spreadsheet's"),
            );
            assert_eq!(numbers(&file, "y").unwrap().len(), 4);
        }
    }
    let comments = table("x y\n1 5\n########\n#### Later\n#2 6\n# Wow!\n3 7\n");
    assert_eq!(comments.lines(), Lines { rows: 2, heading: 1, comments: 4, ..Lines::default() });
}

#[test]
fn formats_and_units_do_not_replace_names() {
    for under in ["5s\t20d\t14n", "\tUTC\tft3/s", "-\tmin\tmg/L", "id\th\t°C", "\ts\t1/s", "(1)\t(2)\t(3)"] {
        let file = table(format!("# gauge\nagency\twhen\tflow\n{under}\nX\t1\t191\nX\t2\t213\n"));
        assert_eq!(file.names(), ["agency", "when", "flow"], "{under}");
        assert_eq!(file.lines().rows, 2);
    }
    assert_eq!(table("Operator,Ann\nt,V\n1,2\n3,4\n").names(), ["t", "V"]);
    assert_eq!(table("Results,\nday,count\n1,2\n3,4\n").names(), ["day", "count"]);
}

const PLATE: &str = "Version,3.11,,,\nTime,1:29:17 PM,,,\n,,,,\n600,,,,\n,,,,\n,Time,A1,A2,A3\n\
                     ,0:15:00,0.1,0.2,0.3\n,,,,\n,0:30:00,0.4,0.5,0.6\n,0:45:00,0.7,0.8,0.9\n,,,,\nResults,,,,\n";

#[test]
fn a_table_between_settings_and_a_closing_block() {
    let file = format!("{PLATE},,1,,\n,A,0.21,Max V,\n");
    assert_eq!(numbers(&file, "Time"), Ok(vec![0.25, 0.5, 0.75]));
    assert_eq!(numbers(&file, "A2"), Ok(vec![0.2, 0.5, 0.8]));
    let lines = Lines { rows: 3, heading: 4, comments: 0, blank: 4, closing: 3, closing_from: Some(12) };
    assert_eq!(table(&file).lines(), lines);
}

#[test]
fn sparse_rows_are_not_settings() {
    let first = "site,t,a,b,c\nA,1,5,,\n\n";
    let last = "C,3,7,1,1\nD,4,8,1,1\nE,5,9,1,1\n";
    assert_eq!(numbers(format!("{first}B,NA,NA,NA,NA\n{last}"), "a").unwrap()[0], 5.0);
    assert_refused(numbers(format!("{first}site,t,a,b,c\n{last}"), "a"), "line 4");
}

#[test]
fn nothing_like_a_row_is_taken_for_a_closing_block() {
    assert_refused(numbers(format!("{PLATE},Time,A1,A2,A3\n,0:15:00,1,2,3\n"), "A2"), "line 13");
    for end in ["\nRun 2\nx,y\n4,8\n", "\n4,oops\n", "\n4;8\n", "\nTotal,18\n", "The end\n"] {
        let file = table(format!("x,y\n1,5\n2,6\n3,7\n{end}"));
        assert_refused(file.read(&[(0, Kind::Numbers), (1, Kind::Numbers)], &Options::default()), "line");
    }
}

#[test]
fn a_large_plain_file_has_its_lines_counted() {
    let body = "1.25,2.5\r\n3.5,4.75\r\n\r\n".repeat(20_000);
    let plain = Lines { rows: 40_000, heading: 1, comments: 1, blank: 20_000, ..Lines::default() };
    for (end, lines) in [("", plain), ("Done", Lines { closing: 1, closing_from: Some(60_003), ..plain })] {
        let file = table(format!("# made today\r\nx,y\r\n{body}{end}"));
        assert_eq!(file.lines(), lines);
        assert_eq!(column_of(&file, "y", Kind::Numbers).unwrap().numbers.len(), 40_000);
        assert_eq!(file.lines(), lines);
    }
}

#[test]
fn a_rule_shows_columns_of_fixed_width() {
    let file = table(
        "site        MJD  mag\n--------- ----- ----\nÅlpha      10.1 17.5\nBeta Site  11.2 16.9\nBeta       12.3\n",
    );
    assert_eq!(column_of(&file, "MJD", Kind::Numbers).unwrap().numbers, [10.1, 11.2, 12.3]);
    assert_eq!(column_of(&file, "site", Kind::Labels).unwrap().labels, ["Ålpha", "Beta Site", "Beta"]);
    assert!(column_of(&file, "mag", Kind::Numbers).unwrap().numbers[2].is_nan());
    assert_eq!(numbers("time flux\n---- ----\n1 5\n2 6\n", "flux"), Ok(vec![5.0, 6.0]));
}

#[test]
fn columns_without_names_or_values() {
    let bare = table("1 2.1 7\n2 2.9 7\n");
    assert_eq!((bare.has_header(), bare.find(&Column::Name("column 2".into()))), (false, Ok(1)));
    let file = table("t,flux,flux_err\n1,2.1,NaN\n2,2.9,\n");
    assert_eq!(file.roles(None, None, &file.content()).unwrap().err, None);
    assert_eq!([1, 2].map(|column| file.is_empty_column(column, &Options::default())), [false, true]);
}

/// A line of a file, and its x and y for as long as it is an untouched row.
type Line = (String, Option<[f64; 2]>);

const ROWS: u32 = 14;

fn clean_lines(top: &str, form: &str, delimiter: &str) -> Vec<Line> {
    let line = |x: &str, y: &str, note: &str| {
        form.replace(',', delimiter).replace('X', x).replace('Y', y).replace('N', note)
    };
    let heading = top.lines().map(|text| (text.replace('H', &line("x", "y", "note")), None));
    let row = |k: u32| {
        let [x, y] = [f64::from(k) + 10.5, f64::from(k * k) + 100.25];
        (line(&x.to_string(), &y.to_string(), ["ok", "cloudy"][k as usize % 2]), Some([x, y]))
    };
    heading.chain((0..ROWS).map(row)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), cases: 4000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_loses_no_untouched_row(
        top in select(vec!["", "H", "# a note\nH", "A title\n\nH"]),
        form in select(vec!["X,Y", "X,Y,N", "N,X,Y", "X,N,Y", "X,Y,\"N\"", "\"N\",\"X\",\"Y\""]),
        delimiter in select(vec![",", ";", "\t", "  ", "|"]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        edits in prop::collection::vec(
            (any::<[Index; 2]>(), select(vec!["\"", "\"", "\"", "D\"", "\"D", "D", "#", "\n", "\n\n", "x", "?!", "", ""]), 0..2_usize),
            1..5,
        ),
    ) {
        let mut lines = clean_lines(top, form, delimiter);
        for ([line, place], inserted, deleted) in edits {
            let (text, values) = line.get_mut(&mut lines);
            // Damage at either end of a line does the most harm.
            let at = place.index(2 * text.len() + 1).saturating_sub(text.len() / 2).min(text.len());
            text.replace_range(at..text.len().min(at + deleted), &inserted.replace('D', delimiter));
            *values = None;
        }
        let text: String = lines.iter().map(|(text, _)| format!("{text}\n")).collect();
        let file = Table::parse("file", text.replace('\n', line_end), &Options::default()).unwrap();
        let columns = ['X', 'Y'].map(|name| (form.split(',').position(|cell| cell.contains(name)).unwrap(), Kind::Numbers));
        let Lines { rows, heading, comments, blank, closing, .. } = file.lines();
        prop_assert_eq!(rows + heading + comments + blank + closing, text.lines().count());
        let is_blank = |line: &&str| line.chars().all(|mark| "\",;|\t ".contains(mark));
        prop_assert!(blank <= text.lines().filter(is_blank).count(), "{}", text);
        match file.read(&columns, &Options::default()) {
            Err(error) => prop_assert!(error.to_string().starts_with("file, line "), "{}", error),
            Ok(read) => {
                let mut read = read[0].numbers.iter().zip(&read[1].numbers).map(|(&x, &y)| [x, y]);
                for untouched in lines.iter().filter_map(|(_, values)| *values) {
                    prop_assert!(read.any(|row| row == untouched), "{:?} is lost from\n{}", untouched, text);
                }
            }
        }
    }
}
