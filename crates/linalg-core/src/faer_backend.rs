//! The default backend, in pure Rust.

use std::cell::RefCell;

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::householder::{
    apply_block_householder_sequence_transpose_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Conj, Mat, Par};

use crate::{Backend, Matrix, Tridiagonal};

pub(crate) struct Faer;

/// Lends this thread's scratch memory, so that repeated factorisations do not allocate.
pub(crate) fn with_scratch<T>(needed: StackReq, work: impl FnOnce(&mut MemStack) -> T) -> T {
    thread_local!(static SCRATCH: RefCell<MemBuffer> = RefCell::new(MemBuffer::new(StackReq::EMPTY)));
    SCRATCH.with_borrow_mut(|buffer| {
        if !MemStack::new(buffer).can_hold(needed) {
            *buffer = MemBuffer::new(needed);
        }
        work(MemStack::new(buffer))
    })
}

impl Backend for Faer {
    fn name(&self) -> &'static str {
        "faer"
    }

    fn cholesky(&self, a: &mut Matrix) -> Option<()> {
        with_scratch(cholesky_in_place_scratch::<f64>(a.rows(), Par::Seq, Default::default()), |stack| {
            cholesky_in_place(a.faer_mut(), Default::default(), Par::Seq, stack, Default::default())
        })
        .ok()
        .map(drop)
    }

    fn solve_lower(&self, l: &Matrix, b: &mut Matrix) -> Option<()> {
        solve_lower_triangular_in_place(l.faer(), b.faer_mut(), Par::Seq);
        Some(())
    }

    fn invert(&self, l: &Matrix, out: &mut Matrix) -> Option<()> {
        out.reshape(l.rows(), l.rows());
        with_scratch(inverse_scratch::<f64>(l.rows(), Par::Seq), |stack| {
            inverse(out.faer_mut(), l.faer(), Par::Seq, stack)
        });
        Some(())
    }

    fn tridiagonalize(&self, a: &mut Matrix, b: &mut Matrix) -> Option<Tridiagonal> {
        let n = a.rows();
        if n > 1 {
            // B has few columns, so blocking the reflections would cost more than it saves.
            let mut factors = Mat::zeros(1, n - 1);
            let needed = tridiag_in_place_scratch::<f64>(n, Par::Seq, Default::default())
                .or(reflect_scratch::<f64>(n - 1, 1, b.columns()));
            with_scratch(needed, |stack| {
                tridiag_in_place(a.faer_mut(), factors.as_mut(), Par::Seq, stack, Default::default());
                let reflectors = a.faer().submatrix(1, 0, n - 1, n - 1);
                let below_first = b.faer_mut().subrows_mut(1, n - 1);
                reflect(reflectors, factors.as_ref(), Conj::No, below_first, Par::Seq, stack);
            });
        }
        Some(Tridiagonal {
            diagonal: (0..n).map(|i| a[(i, i)]).collect(),
            coupling: (0..n).map(|i| if i == 0 { 0.0 } else { a[(i, i - 1)] }).collect(),
        })
    }
}
