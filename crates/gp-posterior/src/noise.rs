//! How each row finds its noise. Solvers see classes of rows, and a variance for each class at each setting.

use std::sync::Arc;

use kernels::Points;

use crate::dataset::Dataset;
use crate::model::Model;

/// The noise beyond the error bars. A row's variance is the sum of both squares, or a tiny floor if that is more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Noise {
    /// Error bars or pseudo-observations hold it all, and its block is empty.
    None,
    /// One standard deviation for all rows.
    Even,
    /// One for the rows that have an error bar, and a second for those whose error bar is zero. A new row has the first.
    ByErrorBar,
    /// A standard deviation for each group of rows.
    ByGroup {
        /// The column of the points that holds each row's group, as an index into the noise block. It lies beyond
        /// the kernel's inputs. Points are measured from their smallest, so the least code in the data reads as 0.
        input: usize,
    },
}

impl Model {
    /// The standard deviation of the extra noise of an ordinary row at one of some points.
    ///
    /// # Panics
    ///
    /// If the noise is by group, and the point's code is not that of a group.
    pub fn noise_sd(&self, setting: &[f64], points: &Points, row: usize) -> f64 {
        let group = match self.noise {
            Noise::None => return 0.0,
            Noise::Even | Noise::ByErrorBar => 0,
            Noise::ByGroup { input } => {
                self.group(points.along(input)[row]).expect("the point has the code of a group")
            }
        };
        self.noise_at(setting, group, points, row)
    }

    /// The same for a row of a given group.
    pub fn noise_at(&self, setting: &[f64], group: usize, points: &Points, row: usize) -> f64 {
        let noise = setting[self.layout.noise.start + group];
        match &self.departures.profile {
            Some(profile) => profile
                .variance(noise, &setting[self.slots().steps], profile.rank(points.along(profile.input)[row]))
                .sqrt(),
            None => noise,
        }
    }

    /// The probability that a new row is an outlier, and how many times the usual scatter it then has.
    pub fn outlier_tail(&self, setting: &[f64]) -> Option<(f64, f64)> {
        Some((self.departures.outliers.as_ref()?.share, setting[self.slots().multiple?]))
    }

    fn group(&self, code: f64) -> Option<usize> {
        let group = code as usize;
        (group as f64 == code && group < self.layout.noise.len()).then_some(group)
    }

    pub(crate) fn check_noise(&self) -> Result<(), String> {
        match (self.noise, self.layout.noise.len()) {
            (Noise::None, _) if self.departures.change_the_noise() => {
                Err("there is no noise to depart from".into())
            }
            (Noise::None, 0) | (Noise::Even, 1) | (Noise::ByErrorBar, 2) | (Noise::ByGroup { .. }, 1..) => {
                Ok(())
            }
            (noise, length) => Err(format!("`Noise::{noise:?}` cannot have a block of {length}")),
        }
    }

    fn places(&self) -> usize {
        self.departures.profile.as_ref().map_or(1, |profile| profile.places.len())
    }

    /// The number of classes of rows that are not outliers: one for each group at each place of a profile.
    pub(crate) fn ordinary_classes(&self) -> usize {
        self.layout.noise.len() * self.places()
    }

    /// Each ordinary class has a twin for its outliers, if there are any. The twins follow.
    pub(crate) fn class_count(&self) -> usize {
        self.ordinary_classes() * (1 + usize::from(self.departures.outliers.is_some()))
    }

    /// Each row's class, unless all share one.
    pub(crate) fn classes(&self, data: &Dataset) -> Result<Option<Arc<[u32]>>, String> {
        let departures = &self.departures;
        let groups = match self.noise {
            Noise::ByGroup { input } => self.groups(&data.x, input)?,
            Noise::ByErrorBar => {
                let err = data.err.as_ref().ok_or("the noise is by error bar, and the data have none")?;
                err.iter().map(|&err| u32::from(err == 0.0)).collect()
            }
            _ if departures.change_the_noise() => vec![0; data.count()],
            _ => return Ok(None),
        };
        let class = |(row, group): (usize, u32)| {
            let place = departures
                .profile
                .as_ref()
                .map_or(0, |profile| profile.nearest(data.x.along(profile.input)[row]));
            let is_outlier =
                departures.outliers.as_ref().is_some_and(|outliers| outliers.include(data.order[row]));
            (group as usize * self.places() + place + usize::from(is_outlier) * self.ordinary_classes())
                as u32
        };
        Ok(Some(groups.into_iter().enumerate().map(class).collect()))
    }

    fn groups(&self, points: &Points, input: usize) -> Result<Vec<u32>, String> {
        if input >= points.inputs() {
            return Err(format!("the groups are in input {input}, which the data lack"));
        }
        let last = self.layout.noise.len() - 1;
        let group = |&code: &f64| match self.group(code) {
            Some(group) => Ok(group as u32),
            None => Err(format!("a row has the group {code}, which is not a whole number from 0 to {last}")),
        };
        points.along(input).iter().map(group).collect()
    }

    /// Writes each class's extra variance at a setting, in squares of `unit`.
    pub(crate) fn class_variances(&self, setting: &[f64], unit: f64, out: &mut [f64]) {
        let noises = &setting[self.layout.noise.clone()];
        if !self.departures.change_the_noise() {
            return out.iter_mut().zip(noises).for_each(|(to, noise)| *to = (noise / unit).powi(2));
        }
        let slots = self.slots();
        let (ordinary, twins) = out.split_at_mut(self.ordinary_classes());
        for (of_group, &noise) in ordinary.chunks_mut(self.places()).zip(noises) {
            of_group.fill(noise * noise);
            if let Some(profile) = &self.departures.profile {
                for (to, rank) in of_group.iter_mut().zip(profile.ranks()) {
                    *to = profile.variance(noise, &setting[slots.steps.clone()], rank);
                }
            }
        }
        if let Some((outliers, multiple)) = self.departures.outliers.as_ref().zip(slots.multiple) {
            twins
                .iter_mut()
                .zip(ordinary)
                .for_each(|(to, own)| *to = outliers.variance(*own, setting[multiple]));
        }
        out.iter_mut().for_each(|variance| *variance /= unit * unit);
    }
}
