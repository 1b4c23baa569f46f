//! Values on a grid as an embedded image, which is far smaller than a rectangle for each.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use colorous::Gradient;
use ndarray::Array2;

use super::Scale;

pub(crate) struct Raster {
    /// A row for each x and a column for each y. NaN is left white.
    pub values: Array2<f64>,
    pub colours: Gradient,
    /// Maps values to colours.
    pub scale: Scale,
    /// Whether a bar beside it shows the scale.
    pub has_key: bool,
}

impl Raster {
    /// An SVG element that fills this rectangle.
    pub(super) fn element(&self, [left, top, width, height]: [i32; 4]) -> io::Result<String> {
        let (columns, rows) = self.values.dim();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, columns as u32, rows as u32);
        encoder.set_color(png::ColorType::Rgb);
        let colour = |at: (usize, usize)| match self.values[at] {
            value if value.is_nan() => [255; 3],
            value => self.colours.eval_continuous(self.scale.fraction(value).max(0.0)).into_array(),
        };
        let pixels: Vec<u8> =
            (0..rows).rev().flat_map(|y| (0..columns).flat_map(move |x| colour((x, y)))).collect();
        encoder.write_header()?.write_image_data(&pixels)?;
        let data = BASE64_STANDARD.encode(bytes);
        // Gaps must keep their edges.
        let style = if self.values.iter().any(|value| value.is_nan()) {
            " style=\"image-rendering:pixelated\""
        } else {
            ""
        };
        Ok(format!(
            "<image x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\" preserveAspectRatio=\"none\"{style} \
             href=\"data:image/png;base64,{data}\"/>\n"
        ))
    }

    /// The colours from bottom to top.
    pub(super) fn key(&self) -> Self {
        let values = Array2::from_shape_fn((1, 64), |(_, k)| k as f64);
        Self { values, colours: self.colours, scale: Scale::linear("", [0.0, 63.0]), has_key: false }
    }
}
