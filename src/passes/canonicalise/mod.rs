//! Passes that change how code is spelled, so that later stages have fewer forms to handle.

pub mod dead_code;
pub mod decay_sections;
pub mod hoist_elements;
pub mod inductions;
pub mod inline;
pub mod loop_bounds;
pub mod loop_indices;
pub mod propagate;
pub mod relax_math;
pub mod scalar_replacement;
mod sections;
pub mod sink_declarations;
pub mod wrap_integers;
