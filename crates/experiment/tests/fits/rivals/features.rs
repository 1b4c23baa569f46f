//! What belongs to the curve is not taken for outliers or noise, nor the other way round.

use super::*;

fn peak(x: f64, centre: f64, width: f64) -> f64 {
    (-0.5 * ((x - centre) / width).powi(2)).exp()
}

#[test]
fn narrow_peaks_keep_their_height_among_outliers() {
    let x = even(400);
    let mut inside = 0.0;
    for seed in 0..20 {
        let centres = [0.15 + 0.2 * uniform(1, seed)[0], 0.7];
        let truth = |x: f64| wave(x) + 5.0 * peak(x, centres[0], 0.004) - 3.0 * peak(x, centres[1], 0.006);
        let mut y = noisy(&x, truth, 0.1, seed);
        let wild = noisy(&x, |_| 0.0, 3.0, seed + 100);
        (seed as usize..y.len()).step_by(37).for_each(|row| y[row] += wild[row]);
        let fitted = fit(&x, &y, "");
        let at: Vec<f64> =
            centres.iter().flat_map(|centre| [-0.005, 0.0, 0.005].map(|step| centre + step)).collect();
        let found = bands(&fitted, &at);
        found.iter().zip(&at).skip(1).step_by(3).for_each(|(top, &x)| assert_near(top.mean, truth(x), 0.6));
        inside += coverage(&found, at.iter().map(|&x| truth(x))) / 20.0;
    }
    assert!(inside > 0.88, "{inside}");
}

#[test]
fn a_spectrum_keeps_every_line() {
    let x = even(700);
    let lines: Vec<(f64, f64)> =
        (0..12).map(f64::from).map(|k| (0.04 + 0.08 * k + 0.015 * (k * k).sin(), 2.0 + 0.4 * k)).collect();
    let truth = |x: f64| lines.iter().map(|&(centre, height)| height * peak(x, centre, 0.002)).sum();
    let fitted = fit(&x, &noisy(&x, truth, 0.1, 1), "");
    assert_says(&fitted, "There are 12 narrow peaks");
    lines.iter().for_each(|&(centre, height)| assert_near(bands(&fitted, &[centre])[0].mean, height, 0.3));
}

#[test]
fn a_short_run_of_codes_is_no_peak() {
    let x = even(300);
    for seed in 0..8 {
        let mut y = noisy(&x, wave, 0.1, seed);
        y[100 + seed as usize..][..2 + seed as usize % 2].fill(-999.0);
        assert!(rms(bands(&fit(&x, &y, ""), &x).iter().zip(&x).map(|(band, &x)| band.mean - wave(x))) < 0.04);
    }
}

#[test]
fn every_edge_of_a_square_wave_is_a_jump() {
    let x = even(200);
    let summary = fit(&x, &noisy(&x, |x| (9.5 * x).floor() % 2.0, 0.05, 1), "").summary;
    assert_eq!(summary.jumps.len(), 9, "{}", summary.finding);
    summary
        .jumps
        .iter()
        .zip(1..)
        .for_each(|(jump, k)| assert_near(jump.place.median, f64::from(k) / 9.5, 0.005));
}

#[test]
fn rain_on_a_few_days_keeps_its_total() {
    let x = even(300);
    for seed in 0..8 {
        let y: Vec<f64> =
            uniform(300, seed).iter().map(|share| (-5.0 * (share / 0.3).ln()).max(0.0)).collect();
        let total: f64 = bands(&fit(&x, &y, ""), &x).iter().map(|band| band.mean).sum();
        assert_near(total / y.iter().sum::<f64>(), 1.0, 0.1);
    }
}

#[test]
fn doses_over_decades_are_joined_on_their_own_scale() {
    let x: Vec<f64> =
        [0.0, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0].iter().flat_map(|&dose| [dose; 3]).collect();
    let truth = |x: f64| 100.0 / (1.0 + 2.0 * x);
    for seed in 0..8 {
        let between = |config: &str| bands(&fit(&x, &noisy(&x, truth, 4.0, seed), config), &[500.0])[0];
        assert_near(between("").mean, truth(500.0), 8.0);
        let [own, plain] = ["", "rivals = false"].map(between).map(|band| band.q975 - band.q025);
        assert!(own < 0.7 * plain, "{own} against {plain}");
    }
}
