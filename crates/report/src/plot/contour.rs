//! A level line through values on a grid.

use ndarray::Array2;

use super::Point;

/// The pieces of the line at `level`, for values with a row for each `x` and a column for each `y`.
pub(crate) fn contour(x: &[f64], y: &[f64], values: &Array2<f64>, level: f64) -> Vec<[Point; 2]> {
    let mut segments = Vec::new();
    for (i, j) in ndarray::indices((x.len() - 1, y.len() - 1)) {
        let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)];
        let mut crossings = corners.windows(2).filter_map(|edge| {
            let a = edge[0];
            let b = edge[1];
            let along = (level - values[a]) / (values[b] - values[a]);
            ((values[a] < level) != (values[b] < level))
                .then(|| (x[a.0] + along * (x[b.0] - x[a.0]), y[a.1] + along * (y[b.1] - y[a.1])))
        });
        while let (Some(from), Some(to)) = (crossings.next(), crossings.next()) {
            segments.push([from, to]);
        }
    }
    segments
}
