//! Figures as plain descriptions, which [`Figure::svg`] draws.

mod contour;
mod marks;
mod raster;
mod render;
mod scale;

pub(crate) use contour::contour;
use plotters::style::RGBColor;
pub(crate) use raster::Raster;
pub(crate) use render::LONGEST_TEXT;
pub(crate) use scale::Scale;

pub(crate) type Point = (f64, f64);

// Okabe and Ito's colours, which stay apart under colour blindness.
pub(crate) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(crate) const SKY: RGBColor = RGBColor(86, 180, 233);
pub(crate) const RED: RGBColor = RGBColor(213, 94, 0);
pub(crate) const GREEN: RGBColor = RGBColor(0, 158, 115);
pub(crate) const INK: RGBColor = RGBColor(29, 36, 48);
pub(crate) const GREY: RGBColor = RGBColor(125, 133, 144);
pub(crate) const WHITE: RGBColor = RGBColor(255, 255, 255);

/// What is drawn, in the data's coordinates.
pub(crate) enum Shape {
    /// Ascending in x. NaN leaves a gap.
    Line(Vec<Point>),
    Dashed(Vec<Point>),
    /// Ascending x, each with a lower and an upper edge.
    Band(Vec<(f64, f64, f64)>),
    Segments(Vec<[Point; 2]>),
    Dots(Vec<Point>),
    Cross(Point),
    /// A dashed line from bottom to top.
    Upright(f64),
}

pub(crate) struct Mark {
    pub shape: Shape,
    pub colour: RGBColor,
    pub opacity: f64,
    /// A line's width or a dot's radius, in pixels.
    pub size: f64,
    /// Its entry in the legend.
    pub label: Option<String>,
}

impl Mark {
    pub fn new(shape: Shape, colour: RGBColor, size: f64) -> Self {
        Self { shape, colour, opacity: 1.0, size, label: None }
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    pub fn labelled(self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}

pub(crate) struct Panel {
    pub title: String,
    pub x: Scale,
    pub y: Scale,
    /// An image behind the marks that fills the panel.
    pub raster: Option<Raster>,
    /// Its width over its height, if that is prescribed. Its figure then gets as low as it must.
    pub aspect: Option<f64>,
    /// From back to front.
    pub marks: Vec<Mark>,
}

impl Panel {
    pub fn new(x: Scale, y: Scale, marks: Vec<Mark>) -> Self {
        Self { title: String::new(), x, y, raster: None, aspect: None, marks }
    }

    pub fn titled(self, title: &str) -> Self {
        Self { title: title.into(), ..self }
    }
}

/// Panels in rows, under one legend.
pub(crate) struct Figure {
    pub panels: Vec<Panel>,
    pub columns: usize,
    /// The height of a panel's plotting area, in pixels.
    pub height: f64,
}

impl Figure {
    pub fn single(panel: Panel, height: f64) -> Self {
        Self { panels: vec![panel], columns: 1, height }
    }

    /// Up to three panels in a row.
    pub fn grid(panels: Vec<Panel>, height: f64) -> Self {
        Self { columns: if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) }, panels, height }
    }
}

/// Pairs of coordinates.
pub(crate) fn points<'a>(x: &[f64], y: impl IntoIterator<Item = &'a f64>) -> Vec<Point> {
    x.iter().copied().zip(y.into_iter().copied()).collect()
}
