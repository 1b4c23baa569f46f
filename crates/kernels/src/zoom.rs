//! A change of the first input that magnifies the surroundings of one place.

use linalg_core::Real;

/// The kernel sees asinh((x − centre) / width), stretched so that the data keep their span.
///
/// Within a width of the centre that is linear, and beyond it logarithmic. So the curve's scale grows in proportion to
/// the distance from the centre, while points keep their order and a kernel its state-space form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zoom {
    /// The index of the centre, as a share of the data's span from their smallest x.
    pub centre: usize,
    /// The index of the width.
    pub width: usize,
}

impl Zoom {
    /// Its map at one setting, for data with this span.
    pub fn lens(self, theta: impl Fn(usize) -> f64, span: f64) -> Lens<f64> {
        let centre = theta(self.centre) * span;
        let inverse_width = theta(self.width).recip();
        let offset = asinh(-centre * inverse_width);
        Lens { centre, inverse_width, offset, gain: span / (asinh((span - centre) * inverse_width) - offset) }
    }
}

/// A [`Zoom`] at one setting, or at one in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Lens<R> {
    pub(crate) centre: R,
    pub(crate) inverse_width: R,
    pub(crate) offset: R,
    pub(crate) gain: R,
}

#[inline(always)]
fn asinh<R: Real>(x: R) -> R {
    let size = (x.abs() + x.mul_add(x, x.constant(1.0)).sqrt()).ln();
    x.if_below(x.constant(0.0), -size, size)
}

impl<R: Real> Lens<R> {
    /// Where the kernel sees `x`.
    #[inline(always)]
    pub fn image(self, x: R) -> R {
        (asinh((x - self.centre) * self.inverse_width) - self.offset) * self.gain
    }
}

impl Lens<f64> {
    /// The inverse of [`Lens::image`].
    pub fn source(self, image: f64) -> f64 {
        self.centre + (image / self.gain + self.offset).sinh() / self.inverse_width
    }

    /// The derivative of [`Lens::image`].
    pub fn magnification(self, x: f64) -> f64 {
        self.gain * self.inverse_width / ((x - self.centre) * self.inverse_width).hypot(1.0)
    }
}
