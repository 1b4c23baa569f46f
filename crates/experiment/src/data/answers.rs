//! A column of yes and no, as ones and zeros.

use tables::Values;

/// `Err` has the first row that is neither, and what is wrong with it.
pub(super) fn as_numbers(column: &Values, missing: &[String]) -> Result<Vec<f64>, (usize, String)> {
    let meaning = |label: &String| match label.trim().to_lowercase().as_str() {
        _ if missing.contains(label) => Some(f64::NAN),
        "1" | "yes" | "y" | "true" | "t" => Some(1.0),
        "0" | "no" | "n" | "false" | "f" => Some(0.0),
        "" | "na" | "n/a" | "nan" | "null" => Some(f64::NAN),
        _ => None,
    };
    let meanings: Vec<Option<f64>> = column.labels.iter().map(meaning).collect();
    let number = |(row, &label): (usize, &f64)| match label.is_nan() {
        true => Ok(label),
        false => meanings[label as usize].ok_or_else(|| {
            (
                row,
                format!(
                    "`{}` is none of 1 and 0, yes and no, or true and false",
                    column.labels[label as usize]
                ),
            )
        }),
    };
    column.numbers.iter().enumerate().map(number).collect()
}
