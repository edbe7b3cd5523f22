//! Ready-made operations, written in the public kernel language.
