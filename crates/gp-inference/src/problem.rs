//! What a fit starts from.

use std::sync::Arc;

use crate::{Data, Inference, Method, Model};

/// A model, its data, and how to compute.
#[derive(Clone)]
pub(crate) struct Problem {
    pub model: Arc<Model>,
    pub inference: Inference,
    pub data: Arc<Data>,
}

impl Problem {
    /// The same under a method whose coordinates can be searched for peaks, as a fixed grid's cannot.
    pub fn for_search(&self) -> Self {
        let inference = Inference { method: Method::default(), ..self.inference.clone() };
        Self { inference, ..self.clone() }
    }
}
