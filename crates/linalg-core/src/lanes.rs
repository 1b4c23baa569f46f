//! Eight floats side by side, on whichever vector instructions the processor has.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{f64x8, prelude::*, u64x8};

use crate::elementary::{self, WholeNumbers};
use crate::real::{EXPONENT_BIAS, MANTISSA_BITS, MANTISSA_MASK, Real};

/// The number of lanes. It is the same on every processor, so that results are grouped alike everywhere.
pub const LANES: usize = 8;

/// Lanes at rest: what is stored, and what crosses `dyn` calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [f64; LANES]);

impl Block {
    /// `value` in every lane.
    pub const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    /// Up to [`LANES`] values. The last is repeated, so that spare lanes stay finite.
    pub fn padded(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values = values.into_iter();
        let mut last = 0.0;
        Self(std::array::from_fn(|_| {
            last = values.next().unwrap_or(last);
            last
        }))
    }
}

/// A [`Real`] with [`LANES`] lanes.
pub trait Vector: Real {
    /// The lanes of `block`, in the same number type as `self`.
    fn load(self, block: &Block) -> Self;
    /// The lanes as plain floats.
    fn block(self) -> Block;
}

/// Evaluates an expression with the best instruction set, given a zero of the matching [`Vector`] type.
///
/// ```
/// use linalg_core::{Real, Vector, with_lanes};
/// let roots = with_lanes!(zero => (zero + 4.0).sqrt().block());
/// assert_eq!(roots.0, [2.0; 8]);
/// ```
#[macro_export]
macro_rules! with_lanes {
    ($zero:ident => $body:expr) => {
        $crate::fearless_simd::dispatch!($crate::fearless_simd::Level::new(), simd => {
            let $zero = $crate::Lanes::zero(simd);
            $body
        })
    };
}

/// The [`Vector`] for the instruction set `S`.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd>(f64x8<S>);

impl<S: Simd> Lanes<S> {
    /// Zero in every lane.
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self(f64x8::splat(simd, 0.0))
    }
}

impl<S: Simd> WholeNumbers for Lanes<S> {
    #[inline(always)]
    fn round(self) -> Self {
        Self(self.0.round_ties_even())
    }

    #[inline(always)]
    fn exp2_whole(self) -> Self {
        let biased: u64x8<S> = (self.0 + (TWO_TO_THE_52 + EXPONENT_BIAS)).bitcast();
        Self((biased << MANTISSA_BITS).bitcast())
    }
}

/// Adding this leaves a small whole number in the low bits of a float.
const TWO_TO_THE_52: f64 = (1u64 << MANTISSA_BITS) as f64;

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<S: Simd> $operator<f64> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                Self(self.0.$method(other))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

macro_rules! forward_to_simd {
    ($($name:ident($($argument:ident),*)),*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: Self)*) -> Self {
            Self(self.0.$name($($argument.0),*))
        }
    )*};
}

impl<S: Simd> Real for Lanes<S> {
    forward_to_simd!(mul_add(factor, addend), sqrt(), abs(), min(other), max(other));

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self(f64x8::splat(self.0.simd, value))
    }

    #[inline(always)]
    fn exp(self) -> Self {
        elementary::exp(self)
    }

    #[inline(always)]
    fn exp_m1(self) -> Self {
        elementary::exp_m1(self)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        elementary::ln(self)
    }

    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        elementary::sin_cos(self)
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_lt(bound.0).select(then.0, otherwise.0))
    }

    #[inline(always)]
    fn any_below(self, bound: f64) -> bool {
        self.0.simd_lt(bound).any_true()
    }

    #[inline(always)]
    fn split_exponent(self) -> (Self, Self) {
        let bits: u64x8<S> = self.0.bitcast();
        let mantissa = (bits & MANTISSA_MASK) | 1f64.to_bits();
        let exponent: f64x8<S> = ((bits >> MANTISSA_BITS) | TWO_TO_THE_52.to_bits()).bitcast();
        (Self(mantissa.bitcast()), Self(exponent - (TWO_TO_THE_52 + EXPONENT_BIAS)))
    }
}

impl<S: Simd> Vector for Lanes<S> {
    #[inline(always)]
    fn load(self, block: &Block) -> Self {
        Self(f64x8::load_array_ref(self.0.simd, &block.0))
    }

    #[inline(always)]
    fn block(self) -> Block {
        Block(self.0.to_array())
    }
}
