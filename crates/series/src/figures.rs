//! Numbers as people read them.

/// A number to this many significant digits, with an exponent only where it is shorter.
pub fn rounded(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let exponent: i32 = scientific.rsplit('e').next().and_then(|power| power.parse().ok()).unwrap_or(0);
    if (-4..6.max(digits as i32)).contains(&exponent) {
        format!("{:.*}", (digits as i32 - 1 - exponent).max(0) as usize, value)
    } else {
        scientific
    }
}

/// The significant digits that tell the ends of an interval apart from a value inside it.
pub fn digits_for(low: f64, value: f64, high: f64) -> usize {
    let width = (high - low) / value.abs();
    if width > 0.0 { (2.0 - width.log10().floor()).clamp(3.0, 16.0) as usize } else { 3 }
}

/// An interval's ends and its middle, with the digits that they need.
pub fn interval(low: f64, middle: f64, high: f64) -> [String; 3] {
    [low, middle, high].map(|value| rounded(value, digits_for(low, middle, high)))
}

/// A probability that is never rounded to certainty.
pub fn percent(probability: f64) -> String {
    match probability {
        1.0.. => "100%".into(),
        0.995.. => "over 99%".into(),
        0.01.. => format!("{:.0}%", 100.0 * probability),
        0.001.. => format!("{:.1}%", 100.0 * probability),
        _ => "under 0.1%".into(),
    }
}
