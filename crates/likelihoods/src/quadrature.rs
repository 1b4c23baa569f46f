//! Integrals in one variable.

/// Under this share of the integrand's width, a normal variable needs only three Gauss-Hermite nodes.
const NARROW: f64 = 0.3;
/// The shortest step in standard deviations, which bounds the cost for a sharp integrand.
const SHORTEST_STEP: f64 = 0.1;
/// The standard deviations covered on each side. They leave out under 1e-5 of the mass.
const REACH: f64 = 4.5;

/// The average of a function of a normal variable, which changes little over less than `width`.
pub(crate) fn average(mean: f64, sd: f64, width: f64, value: impl Fn(f64) -> f64) -> f64 {
    if sd < NARROW * width {
        let reach = 3f64.sqrt() * sd;
        return (4.0 * value(mean) + value(mean - reach) + value(mean + reach)) / 6.0;
    }
    let step = (width / sd).clamp(SHORTEST_STEP, 1.0);
    let count = (REACH / step).ceil() as i32;
    let nodes = (-count..=count).map(|k| f64::from(k) * step).map(|z| ((-0.5 * z * z).exp(), z));
    let (sum, total) = nodes
        .fold((0.0, 0.0), |(sum, total), (weight, z)| (sum + weight * value(mean + sd * z), total + weight));
    sum / total
}

/// Places and weights of the trapezoid rule in asinh(x), out to `reach` on each side. It suits any tail.
pub(crate) fn whole_line(step: f64, reach: f64) -> impl Iterator<Item = (f64, f64)> {
    let count = (reach / step).ceil() as i32;
    (-count..=count).map(move |k| f64::from(k) * step).map(move |t| (t.sinh(), step * t.cosh()))
}
