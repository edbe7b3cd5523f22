//! What the macros accept and generate.
