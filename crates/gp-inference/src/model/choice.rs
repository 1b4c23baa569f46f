//! A hyperparameter that is fixed, or has a prior.

use likelihoods::Domain;
use priors::Prior;

/// Values beyond this would overflow once squared and summed.
const LARGEST: f64 = 1e120;

/// What is assumed of one hyperparameter.
#[derive(Clone, Debug)]
pub enum Choice {
    /// It has this value.
    Fixed(f64),
    /// It is inferred, under this prior.
    Free(Prior),
}

impl From<f64> for Choice {
    fn from(value: f64) -> Self {
        Self::Fixed(value)
    }
}

impl From<Prior> for Choice {
    fn from(prior: Prior) -> Self {
        Self::Free(prior)
    }
}

impl PartialEq for Choice {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(a), Self::Fixed(b)) => a == b,
            (Self::Free(a), Self::Free(b)) => a.spec() == b.spec(),
            _ => false,
        }
    }
}

impl Choice {
    /// Its prior, if it is inferred.
    pub fn prior(&self) -> Option<&Prior> {
        match self {
            Self::Fixed(_) => None,
            Self::Free(prior) => Some(prior),
        }
    }

    /// What was expected in its place, if it does not lie in this domain.
    pub fn mismatch(&self, domain: Domain) -> Option<&'static str> {
        match (self, domain) {
            (Self::Free(_), Domain::Signed) => None,
            (Self::Free(prior), _) => prior.is_signed().then_some("a prior for positive values"),
            (Self::Fixed(value), Domain::Signed) => {
                (!(-LARGEST..LARGEST).contains(value)).then_some("a number between -1e120 and 1e120")
            }
            (Self::Fixed(0.0), Domain::NonNegative) => None,
            (Self::Fixed(..0.0), Domain::NonNegative) => Some("zero or more"),
            (Self::Fixed(..=0.0), _) => Some("a number above zero"),
            (Self::Fixed(value), _) => {
                (!(LARGEST.recip()..LARGEST).contains(value)).then_some("a number between 1e-120 and 1e120")
            }
        }
    }

    pub(super) fn check(&self, key: String, domain: Domain) -> crate::Result<()> {
        self.mismatch(domain)
            .map_or(Ok(()), |wanted| Err(crate::Error::at(key, format!("expected {wanted}"))))
    }
}
