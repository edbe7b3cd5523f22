//! Views and ready-made ops.
