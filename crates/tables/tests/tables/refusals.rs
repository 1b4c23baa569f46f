//! What cannot be read is refused with its cause, and with advice that fits.

use std::io::Write;

use tables::{Kind, Options, Table};

use crate::common::{assert_refused, column_of, numbers, table, text_column};

#[test]
fn lost_letters_merge_no_labels() {
    let bytes = b"site,T (\xb0C),H\xf6he\nplain,1,5\nM\xe4ki,2,6\nM\xf6ki,3,7\n";
    assert_eq!(numbers(bytes, "T"), Ok(vec![1.0, 2.0, 3.0]));
    for words in ["line 3, column `site`", "not UTF-8", "`data.encoding`"] {
        assert_refused(column_of(&table(bytes), "site", Kind::Labels), words);
    }
    for words in ["line 1", "not UTF-8", "`data.encoding`"] {
        assert_refused(numbers(bytes, "Höhe"), words);
    }
    let options = Options { encoding: tables::encoding("windows-1252"), ..Options::default() };
    let file = Table::parse("file", bytes, &options).unwrap();
    assert_eq!(column_of(&file, "site", Kind::Labels).unwrap().labels, ["plain", "Mäki", "Möki"]);
    assert_eq!(tables::encoding("no such thing"), None);
}

#[test]
fn binary_files() {
    let starts: [&[u8]; 4] =
        [b"SIMPLE  =    T", b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"PAR1\x15\x04\x15\0"];
    for start in starts {
        assert_refused(numbers([start, b"\n1 2\n3 4\n"].concat(), "1"), "is a binary file");
    }
}

#[test]
fn gzip_that_unpacks_too_far() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    member.write_all("1,2\n".repeat(250_000).as_bytes()).unwrap();
    let megabyte = member.finish().unwrap();
    assert_refused(numbers(megabyte.repeat(200), "1"), "unpacks to over 100 MB and over 100 times its size");
}

#[test]
fn endless_lines() {
    assert_refused(numbers("1,".repeat(200_000), "1"), "line 1: it has over 100000 cells");
    let late = format!("x,y\n{}3,{}\n", "1,2\n".repeat(500), "z".repeat(8_000_001));
    assert_refused(numbers(late, "y"), "line 502: it has over 100000 cells or over 8 MB");
}

#[test]
fn advice_fits_the_cell() {
    let message = |cells: &[&str]| text_column("v", cells, Kind::Numbers).unwrap_err().to_string();
    let late = |cell: &str| message(&[vec!["1"; 20], vec![cell]].concat());
    for missing in ["n.d.", "?", "not measured", "#REF!"] {
        assert!(late(missing).contains("`data.missing`"), "{missing}");
    }
    let others = [
        (late("<0.6"), "is a limit"),
        (late("2020-01-01"), "is a date"),
        (late("0:15:00"), "is an elapsed time"),
        (late("12%"), "is a percentage"),
        (late("12 mg"), "A unit belongs in the column's name"),
        (late("oops"), "is not a finite number"),
        (message(&["low", "high", "low"]), "mostly words"),
        (message(&["yes", "no"]), "`bernoulli`"),
    ];
    for (message, words) in others {
        assert!(message.contains(words) && !message.contains("`data."), "{message}");
    }
    assert!(message(&["oops", "1", "2", "3"]).contains("`data.skip`"));
    assert_refused(
        text_column("v", &["yes", "maybe"], Kind::YesNo),
        "line 3, column `v`: `maybe` is none of",
    );
}
