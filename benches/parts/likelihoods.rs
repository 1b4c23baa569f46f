//! Each likelihood: its density, tilted moments, work for MGVI and predictive quantiles.

use criterion::Criterion;
use likelihoods::Family;

pub fn bench(criterion: &mut Criterion, families: &[Family]) {
    families.iter().for_each(|&family| likelihoods::bench::family(criterion, family));
}
