//! x
/// x
pub fn builtin() -> Vec<std::sync::Arc<dyn grid_inference::Integrator>> { vec![std::sync::Arc::new(grid_inference::AdaptiveGrid)] }
