//! Draws marks inside a frame, with no more detail than its pixels can show.

use std::io;

use plotters::coord::Shift;
use plotters::element::{DashedPathElement, Drawable, PointCollection};
use plotters::prelude::*;

use super::{Mark, Point, Scale, Shape};

/// plotters has whole-number coordinates, so the drawing is this many times finer than its pixels.
pub(super) const FINE: f64 = 4.0;
const DASH: f64 = 5.0 * FINE;

pub(super) struct Canvas<'a>(pub DrawingArea<SVGBackend<'a>, Shift>);

/// A plotting area, in pixels.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

pub(super) fn fine((x, y): Point) -> (i32, i32) {
    ((x * FINE).round() as i32, (y * FINE).round() as i32)
}

impl Frame {
    /// The pixel at these fractions of its width and height, from the bottom left.
    pub fn at(&self, x: f64, y: f64) -> Point {
        (self.left + x * self.width, self.top + (1.0 - y) * self.height)
    }

    pub fn rectangle(&self) -> [i32; 4] {
        [self.left, self.top, self.width, self.height].map(|length| (length * FINE).round() as i32)
    }
}

/// Of each run of points in one column of half pixels, the highest and the lowest in their order.
fn extremes(points: &[(i32, i32)]) -> Vec<(i32, i32)> {
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| a.0 / 2 == b.0 / 2) {
        let height = |&k: &usize| run[k].1;
        let ends =
            [(0..run.len()).min_by_key(height), (0..run.len()).max_by_key(height)].map(|k| k.unwrap_or(0));
        kept.extend([run[ends[0].min(ends[1])], run[ends[0].max(ends[1])]]);
    }
    kept.dedup();
    kept
}

impl<'a> Canvas<'a> {
    pub fn put<E>(&self, element: &E) -> io::Result<()>
    where
        for<'e> &'e E: PointCollection<'e, (i32, i32)>,
        E: Drawable<SVGBackend<'a>>,
    {
        self.0.draw(element).map_err(io::Error::other)
    }

    pub fn mark(&self, mark: &Mark, frame: Frame, (x, y): (&Scale, &Scale)) -> io::Result<()> {
        let inside = |fraction: f64| fraction.clamp(0.0, 1.0);
        let place = |&(a, b): &Point| fine(frame.at(inside(x.fraction(a)), inside(y.fraction(b))));
        let is_visible = |&(a, b): &Point| {
            [x.fraction(a), y.fraction(b)].iter().all(|at| (-1e-6..=1.0 + 1e-6).contains(at))
        };
        let colour = mark.colour.mix(mark.opacity);
        let size = (mark.size * FINE).round() as u32;
        let stroke = colour.stroke_width(size);
        let fill = colour.filled();
        let dashed =
            |path: Vec<(i32, i32)>| self.put(&DashedPathElement::new(path, DASH, 0.8 * DASH, stroke));
        match &mark.shape {
            Shape::Line(points) | Shape::Dashed(points) => {
                for run in points.split(|point| !is_visible(point)).filter(|run| run.len() > 1) {
                    let path = extremes(&run.iter().map(place).collect::<Vec<_>>());
                    if let Shape::Line(_) = mark.shape {
                        self.put(&PathElement::new(path, stroke))?
                    } else {
                        dashed(path)?
                    }
                }
                Ok(())
            }
            Shape::Band(edges) => {
                let edges: Vec<_> =
                    edges.iter().map(|&(at, low, high)| (place(&(at, low)), place(&(at, high)))).collect();
                let columns = || edges.chunk_by(|a, b| a.0.0 / 2 == b.0.0 / 2);
                let lower =
                    columns().filter_map(|run| run.iter().map(|edge| edge.0).max_by_key(|point| point.1));
                let upper = columns()
                    .rev()
                    .filter_map(|run| run.iter().map(|edge| edge.1).min_by_key(|point| point.1));
                self.put(&Polygon::new(lower.chain(upper).collect::<Vec<_>>(), fill))
            }
            Shape::Segments(segments) => segments
                .iter()
                .try_for_each(|ends| self.put(&PathElement::new(ends.each_ref().map(place), stroke))),
            Shape::Dots(points) => points
                .iter()
                .filter(|point| is_visible(point))
                .try_for_each(|at| self.put(&Circle::new(place(at), size, fill))),
            Shape::Cross(at) => self.put(&Cross::new(place(at), size, colour.stroke_width(size / 2))),
            Shape::Upright(at) => {
                dashed([0.0, 1.0].map(|up| fine(frame.at(inside(x.fraction(*at)), up))).to_vec())
            }
        }
    }

    /// A small sample of a mark, for the legend.
    pub fn swatch(&self, mark: &Mark, frame: Frame) -> io::Result<()> {
        let unit = Scale::linear("", [0.0, 1.0]);
        let across = vec![(0.0, 0.5), (1.0, 0.5)];
        let shape = match mark.shape {
            Shape::Line(_) | Shape::Segments(_) => Shape::Line(across),
            Shape::Dashed(_) | Shape::Upright(_) => Shape::Dashed(across),
            Shape::Band(_) => Shape::Band(vec![(0.0, 0.0, 1.0), (1.0, 0.0, 1.0)]),
            Shape::Dots(_) => Shape::Dots(vec![(0.5, 0.5)]),
            Shape::Cross(_) => Shape::Cross((0.5, 0.5)),
        };
        let colour = if mark.colour == super::WHITE { super::GREY } else { mark.colour };
        self.mark(&Mark { shape, colour, label: None, ..*mark }, frame, (&unit, &unit))
    }
}
