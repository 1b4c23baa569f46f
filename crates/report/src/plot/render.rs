//! Lays out a figure's panels, axes and legend, as SVG.

use std::io;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::marks::{Canvas, FINE, Frame, fine};
use super::{Figure, GREY, INK, Mark, Panel, Point, Scale};

const WIDTH: f64 = 900.0;
const FONT: f64 = 13.0;
/// About the width of a character, which SVG offers no way to measure.
const LETTER: f64 = 7.4;
pub(crate) const LONGEST_TEXT: usize = 60;
const TICK: f64 = 4.0;
const BELOW: f64 = 48.0;

fn text_width(text: &str) -> f64 {
    text.chars().count().min(LONGEST_TEXT) as f64 * LETTER
}

fn upright_ticks(scale: &Scale, height: f64) -> (String, Vec<(f64, String)>) {
    scale.ticks(((height / 38.0) as usize).max(3))
}

/// The room that an upright axis needs.
fn margin(scale: &Scale, height: f64) -> f64 {
    let (label, ticks) = upright_ticks(scale, height);
    ticks.iter().map(|(_, text)| text_width(text)).fold(0.0, f64::max)
        + if label.is_empty() { 14.0 } else { 38.0 }
}

impl Figure {
    pub fn svg(&self) -> io::Result<String> {
        let mut legend: Vec<(&str, &Mark)> = Vec::new();
        for mark in self.panels.iter().flat_map(|panel| panel.marks.iter().rev()) {
            let label = mark.label.as_deref().filter(|label| legend.iter().all(|(other, _)| other != label));
            legend.extend(label.map(|label| (label, mark)));
        }
        let top = if legend.is_empty() { 0.0 } else { 28.0 };
        let above = if self.panels.iter().any(|panel| !panel.title.is_empty()) { 28.0 } else { 10.0 };
        let row_height =
            above + self.frames(0.0, 0.0).first().map_or(self.height, |frame| frame.height) + BELOW;
        let height = top + row_height * self.panels.len().div_ceil(self.columns) as f64;
        let mut body = String::new();
        let mut images = String::new();
        let size = fine((WIDTH, height));
        {
            let canvas = Canvas(
                SVGBackend::with_string(&mut body, (size.0 as u32, size.1 as u32)).into_drawing_area(),
            );
            let frames = self.frames(top + above, row_height);
            canvas.legend(&legend)?;
            for (panel, frame) in self.panels.iter().zip(frames) {
                canvas.panel(panel, frame, &mut images)?;
            }
        }
        let marks = body.split_once('\n').map_or("", |(_, rest)| rest);
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {} {}\" \
             stroke-linejoin=\"round\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{images}{marks}",
            size.0, size.1
        ))
    }

    /// Plotting areas of one size, whose columns line up.
    fn frames(&self, top: f64, row_height: f64) -> Vec<Frame> {
        let widest = |column: usize, room: &dyn Fn(&Panel) -> f64| {
            self.panels.iter().skip(column).step_by(self.columns).map(room).fold(0.0, f64::max)
        };
        let key = |panel: &Panel| {
            panel
                .raster
                .as_ref()
                .filter(|raster| raster.has_key)
                .map_or(0.0, |raster| margin(&raster.scale, self.height) + 6.0)
        };
        let margins = (0..self.columns).map(|column| {
            (widest(column, &|panel| margin(&panel.y, self.height)), widest(column, &key) + 16.0)
        });
        let margins: Vec<(f64, f64)> = margins.collect();
        let width =
            (WIDTH - margins.iter().map(|(left, right)| left + right).sum::<f64>()) / self.columns as f64;
        let frame = |k: usize| {
            let column = k % self.columns;
            let before: f64 = margins[..column].iter().map(|(left, right)| left + width + right).sum();
            let top = top + row_height * (k / self.columns) as f64;
            let (own, height) = match self.panels[k].aspect {
                Some(aspect) => (width.min(aspect * self.height), self.height.min(width / aspect)),
                None => (width.max(20.0), self.height),
            };
            Frame { left: before + margins[column].0 + 0.5 * (width - own).max(0.0), top, width: own, height }
        };
        (0..self.panels.len()).map(frame).collect()
    }
}

impl Canvas<'_> {
    fn text(&self, text: &str, at: Point, anchor: HPos, turn: FontTransform) -> io::Result<()> {
        // XML has no way to write most control characters.
        let printable = |mark: char| {
            if mark.is_control() || matches!(mark, '\u{fffe}' | '\u{ffff}') { ' ' } else { mark }
        };
        let mut shown: String = text.chars().take(LONGEST_TEXT).map(printable).collect();
        shown.extend(text.chars().nth(LONGEST_TEXT).map(|_| '…'));
        // plotters divides a font's size by this.
        let font = ("sans-serif", FONT * FINE * 1.24).into_font().transform(turn);
        self.put(&Text::new(shown, fine(at), font.color(&INK).pos(Pos::new(anchor, VPos::Center))))
    }

    fn rule(&self, from: Point, to: Point, opacity: f64) -> io::Result<()> {
        self.put(&PathElement::new([fine(from), fine(to)], GREY.mix(opacity).stroke_width(FINE as u32)))
    }

    fn legend(&self, entries: &[(&str, &Mark)]) -> io::Result<()> {
        let width = |label: &str| 46.0 + 0.93 * text_width(label);
        let mut left = 0.5 * (WIDTH - entries.iter().map(|(label, _)| width(label)).sum::<f64>()).max(0.0);
        for (label, mark) in entries {
            self.swatch(mark, Frame { left, top: 11.0, width: 24.0, height: 12.0 })?;
            self.text(label, (left + 30.0, 17.0), HPos::Left, FontTransform::None)?;
            left += width(label);
        }
        Ok(())
    }

    fn panel(&self, panel: &Panel, frame: Frame, images: &mut String) -> io::Result<()> {
        let (middle, _) = frame.at(0.5, 0.0);
        self.text(&panel.title, (middle, frame.top - 13.0), HPos::Center, FontTransform::None)?;
        self.axes(panel, frame)?;
        if let Some(raster) = &panel.raster {
            *images += &raster.element(frame.rectangle())?;
            if raster.has_key {
                let bar = Frame { left: frame.left + frame.width + 6.0, width: 10.0, ..frame };
                *images += &raster.key().element(bar.rectangle())?;
                for (at, text) in upright_ticks(&raster.scale, frame.height).1 {
                    self.text(&text, bar.at(1.4, at), HPos::Left, FontTransform::None)?;
                }
            }
        }
        panel.marks.iter().try_for_each(|mark| self.mark(mark, frame, (&panel.x, &panel.y)))
    }

    fn axes(&self, panel: &Panel, frame: Frame) -> io::Result<()> {
        let grid = if panel.raster.is_some() { 0.0 } else { 0.15 };
        let fits = |(_, ticks): &(String, Vec<(f64, String)>)| {
            ticks
                .windows(2)
                .all(|pair| (pair[1].0 - pair[0].0) * frame.width > 1.15 * text_width(&pair[1].1) + 10.0)
        };
        let mut tickings =
            (2..=((frame.width / 40.0) as usize).min(12)).rev().map(|most| panel.x.ticks(most));
        let (label, ticks) = tickings.find(fits).unwrap_or_else(|| panel.x.ticks(2));
        for (at, text) in ticks {
            let (x, y) = frame.at(at, 0.0);
            self.rule((x, y), frame.at(at, 1.0), grid)?;
            self.rule((x, y), (x, y + TICK), 1.0)?;
            self.text(&text, (x, y + 14.0), HPos::Center, FontTransform::None)?;
        }
        self.text(
            &label,
            (frame.at(0.5, 0.0).0, frame.top + frame.height + 34.0),
            HPos::Center,
            FontTransform::None,
        )?;
        let (label, ticks) = upright_ticks(&panel.y, frame.height);
        for (at, text) in ticks {
            let (x, y) = frame.at(0.0, at);
            self.rule((x, y), frame.at(1.0, at), grid)?;
            self.rule((x - TICK, y), (x, y), 1.0)?;
            self.text(&text, (x - 7.0, y), HPos::Right, FontTransform::None)?;
        }
        let beside = (frame.left - margin(&panel.y, frame.height) + 14.0, frame.at(0.0, 0.5).1);
        self.text(&label, beside, HPos::Center, FontTransform::Rotate270)?;
        self.rule(frame.at(0.0, 1.0), frame.at(0.0, 0.0), 1.0)?;
        self.rule(frame.at(0.0, 0.0), frame.at(1.0, 0.0), 1.0)
    }
}
