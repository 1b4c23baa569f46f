//! Files as people save them give the columns of a clean one.

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use tables::{Column, DateFormat, Kind, Options, Order, Table, TableError};

use crate::common::{assert_refused, numbers};

fn read_with(bytes: &[u8], options: &Options) -> Result<Vec<Vec<f64>>, TableError> {
    let table = Table::parse("file", bytes, options)?;
    let roles = table.roles(None, None, &table.content())?;
    let columns = table.read(&[(roles.x, Kind::NumbersOrTimes), (roles.y, Kind::Numbers)], options)?;
    Ok(columns.into_iter().map(|values| values.numbers).collect())
}

fn read(text: &str) -> Result<Vec<Vec<f64>>, TableError> {
    read_with(text.as_bytes(), &Options::default())
}

const CLEAN: [[f64; 3]; 2] = [[1.0, 2.5, 4.0], [-0.5, 1200.0, 3.0]];

#[test]
fn forms_of_one_table() {
    let files = [
        "x,y\n1,-0.5\n2.5,1200\n4,3\n",
        "x\ty\n1\t-.5\n2.5\t1.2e3\n4\t+3",
        "x;y\n1;-0,5\n2,5;1.200\n4;3\n",
        "   x     y\n 1.0  -0.5\n 2.5  1200\n 4.0     3\n",
        "1 \t-0.5\n2.5 1.2D3\n4\t3\n",
        "1,-0.5\r2.5,1200\r4,3\r",
        "Run 7, second try\n\nx,y\n1,-0.5\n2.5,1200\n4,3\n",
        "Results,\n,\nx,y\n(s),(mV)\n1,-0.5\n,\n2.5,1200\n4,3\n,\n",
        "# made by hand\n# x y\n1 -0.5\n# 2 9\n2.5 1200 # odd\n4 3\n",
        "\u{feff}x,y\r\n\r\n1,\u{2212}0.5\r\n2.5,1200\r\n4,3\r\n",
        "\"x\" , \"y\"\n \"1\" , -0.5 \n2.5,\"1,200\"\n4,3\n",
        ",x,y\n0,1,-0.5\n1,2.5,1200\n2,4,3\n",
        ",0,1\n0,1,-0.5\n1,2.5,1200\n2,4,3\n",
        "\"x\" \"y\"\n\"1\" 1 -0.5\n\"2\" 2.5 1200\n\"3\" 4 3\n",
        "x,y,\n1,-0.5,\n2.5,1200,\n4,3,\n",
        "x,y\n1,-0.5,\n2.5,1200,\n4,3,\n",
        "y,x\n-0.5,1\n1200,2.5\n3,4\n",
    ];
    for file in files {
        assert_eq!(read(file), Ok(CLEAN.map(Vec::from).into()), "{file}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{}", files[1]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(files[0].as_bytes()).unwrap();
    for bytes in [utf16, gzip.finish().unwrap()] {
        assert_eq!(read_with(&bytes, &Options::default()).unwrap(), CLEAN);
    }
}

#[test]
fn a_large_plain_file_reads_as_the_general_reader_has_it() {
    let row =
        |k: i32| format!("{},{}\r\n", f64::from(k).sqrt(), ["1e-3", "NA", "", "-.5", " "][k as usize % 5]);
    let body: String = (0..40_000).map(row).collect();
    // One quote is enough to send a file to the general reader.
    let [plain, quoted] =
        ["7,1", "\"7\",1"].map(|last| format!("{:?}", read(&format!("x,y\n{body}\n{last}")).unwrap()));
    assert!(plain == quoted);
    for (last, words) in
        [("7,1x", "line 40002, column `y`"), ("7,1,2", "line 40002: it has 3"), ("7,inf", "not a finite")]
    {
        assert_refused(read(&format!("x,y\n{body}{last}")), words);
    }
}

#[test]
fn spaces_inside_cells_are_no_delimiter() {
    for file in [
        "site\tx\ty\nplot 12\t1\t5\nplot 13\t2\t6\n",
        "when,x,y\nMon 12:00:00 PST,1,5\nTue 12:00:00 PST,2,6\n",
    ] {
        assert_eq!(numbers(file, "y"), Ok(vec![5.0, 6.0]), "{file}");
    }
}

#[test]
fn missing_values_and_sentinels() {
    let options = Options { missing: vec!["-99.99".into(), "n.d.".into()], ..Options::default() };
    let columns = read_with(b"x,y\n1,\n2,NA\n3,NaN\n4,***\n5,-99.990\n6,n.d.\n7,1\n8,2", &options).unwrap();
    assert_eq!(
        columns[1].iter().map(|y| y.is_nan()).collect::<Vec<_>>(),
        [true, true, true, true, true, true, false, false]
    );
}

#[test]
fn names_in_another_case_or_with_accents_and_units() {
    let table =
        Table::parse("file", "Zeit [s],Température (°C),t,T\n1,2,3,4\n".as_bytes(), &Options::default())
            .unwrap();
    let find = |name: &str| table.find(&Column::Name(name.into())).ok();
    assert_eq!(
        ["zeit", "temperature", "TEMPÉRATURE (°C)", "T", "3", "t (s)"].map(find),
        [Some(0), Some(1), Some(1), Some(3), Some(2), None]
    );
}

#[test]
fn dates() {
    let forms = [
        ["2020-03-04", "2020-04-13"],
        ["2020-03-04T00:00:00", "2020-04-13 00:00"],
        ["2020-03-04T02:00:00+02:00", "2020-04-13T00:00Z"],
        ["2020-03-04 00:00:00 UTC", "2020-04-13 00:00:00 UTC"],
        ["20200304", "20200413"],
        ["2020/03/04", "2020/4/13"],
        ["4 March 2020", "13-Apr-20"],
        ["\"Mar 4, 2020\"", "April 13 2020"],
        ["04/03/2020", "13/04/2020"],
        ["3/4/20 12:00 AM", "4/13/20 0:00"],
        ["04.03.2020", "13.04.2020"],
    ];
    for [first, second] in forms {
        assert_eq!(
            read(&format!("date,y\n{first},1\n{second},2\n")).unwrap()[0],
            [18325.0, 18365.0],
            "{first}"
        );
    }
    assert_eq!(read("month,y\nMar 2020,1\n2020-04,2").unwrap()[0], [18322.0, 18353.0]);
    assert_eq!(read("id,y\n20200304,1").unwrap()[0], [20200304.0]);
    let times = [-4296.0, 18325.0 + 1.0 / 86400.0];
    assert_eq!(
        [1, 2].map(|count| DateFormat::of(times[..count].iter().copied(), false).text(times[count - 1])),
        ["1958-03-29", "2020-03-04 00:00:01"]
    );
}

#[test]
fn what_is_ambiguous_or_wrong_is_an_error() {
    let doubtful = "date,y\n03/04/2020,1\n05/04/2020,2\n";
    assert_refused(
        read(doubtful),
        "line 2, column `date`: `03/04/2020` could have the day or the month first",
    );
    let options = Options { dates: Some(Order::MonthFirst), ..Options::default() };
    assert_eq!(read_with(doubtful.as_bytes(), &options).unwrap()[0][0], 18325.0);
    assert_refused(read("x\ty\n1\t1,234\n2\t2,345\n"), "`data.decimal`");
    assert_refused(read("x,y\n1,oops\n2,3\n3,4\n"), "line 2, column `y`: `oops` is not a finite number");
    assert_refused(read("1,2\n2,3\n\n3,inf\n4,5\n5,6\n"), "line 4, column `column 2`");
    assert_refused(read("x,y\n1,2\n2,3,5\n3,4\n4,5\n"), "line 3: it has 3 cells");
    assert_refused(read("x y\n1 2\n3\n4 5\n"), "line 3: it has 1 cell");
    assert_refused(read("t,y\n2020-01-01T00:00Z,1\n2020-01-02T00:00,2\n"), "time zone");
    assert_refused(read("t,y\n2020-01-01,1\n2020-02-30,2\n2020-03-01,3\n2020-03-02,3"), "line 3");
    assert_refused(read("x;y\n1;950\n2;1.020\n"), "`data.decimal`");
    assert_refused(read("x,y\n1,2.1,0.1\n2,2.9,0.1\n"), "say which columns");
    assert_refused(read("date,y\n19-01-01,1\n19-01-02,2\n"), "line 2");
    let preamble = "Gain,2\nx,y\n1,2\n3,4\n5,6\n7,8\n";
    assert_refused(read(&format!("Model,UV\n{preamble}")), "`data.skip`");
    assert_eq!(
        read_with(preamble.as_bytes(), &Options { skip: 1, ..Options::default() }).unwrap()[0],
        [1.0, 3.0, 5.0, 7.0]
    );
    assert_refused(read(" \n"), "is empty");
}

#[test]
fn workbooks() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "no data here").unwrap();
    let sheet =
        workbook.add_worksheet().set_name("Data").unwrap().write_row(2, 1, ["day", "a \"b\""]).unwrap();
    for (row, value) in [(3, 0.1), (4, 1200.0)] {
        let date = ExcelDateTime::from_ymd(2020, 3, row as u8 + 1).unwrap();
        sheet
            .write_with_format(row, 1, &date, &Format::new().set_num_format("dd/mm/yy"))
            .unwrap()
            .write(row, 2, value)
            .unwrap();
    }
    let expected = [[18325.0, 18326.0], [0.1, 1200.0]];
    assert_eq!(read_with(&workbook.save_to_buffer().unwrap(), &Options::default()).unwrap(), expected);
    workbook.add_worksheet().write_row(0, 0, [1, 2]).unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    assert_refused(
        read_with(&bytes, &Options::default()),
        "`Notes`, `Data`, `Sheet3`. Name one in `data.sheet`",
    );
    assert_eq!(
        read_with(&bytes, &Options { sheet: Some("Data".into()), ..Options::default() }).unwrap(),
        expected
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 2000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn random_tables_in_random_dialects(
        rows in prop::collection::vec([-1e7..1e7f64, -9.0..9.0f64], 2..12),
        delimiter in prop::sample::select(vec![",", ", ", ";", "\t", "   ", "|"]),
        top in prop::sample::select(vec!["", "H\n", "# a note; with 2, marks\nH\n", "A title\n\nH\n", "\u{feff}H\n"]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\n\n"]),
        [comma, quoted, exponent] in any::<[bool; 3]>(),
    ) {
        let cell = |value: &f64| {
            let digits = if exponent { format!("{value:e}") } else { value.to_string() };
            let digits = if comma && (quoted || !delimiter.contains(',')) && delimiter != ", " { digits.replace('.', ",") } else { digits };
            if quoted { format!("\"{digits}\"") } else { digits }
        };
        let lines: String = rows.iter().map(|row| row.each_ref().map(cell).join(delimiter) + "\n").collect();
        let file = (top.replace('H', &["time", "flux"].join(delimiter)) + &lines).replace('\n', line_end);
        prop_assert_eq!(read(&file), Ok([0, 1].map(|k| rows.iter().map(|row| row[k]).collect()).into()), "{}", file);
    }

    #[test]
    fn no_bytes_cause_a_panic_or_an_infinity(
        start in prop::sample::select(vec![&b""[..], b"", b"x,y\n1,2\n", b"d y\n2020-01-01 1\n", b"PK\x03\x04", b"\x1f\x8b", b"\xff\xfe"]),
        text in "([0-9]{1,4}|[,;\t \n\r\"#./:eT-]|é|NA|Mar| day|PT|\n--- ---\n|\u{feff}){0,40}",
        bytes in prop::collection::vec(any::<u8>(), 0..3),
    ) {
        let file = [start, text.as_bytes(), &bytes].concat();
        for (skip, is_one_column) in [(0, false), (1, false), (0, true)] {
            let options = Options { skip, is_one_column, ..Options::default() };
            if let Ok(table) = Table::parse("file", &file[..], &options) {
                prop_assert!(table.lines().rows > 0);
                table.read(&[(0, Kind::NumbersOrTimes), (0, Kind::Labels)], &options).ok();
            }
        }
        if let Ok(columns) = read_with(&file, &Options::default()) {
            prop_assert!(columns[0].len() == columns[1].len() && !columns.concat().iter().any(|value| value.is_infinite()));
        }
    }
}
