//! Compile errors, held by trybuild.
