//! The IR, the WGSL and the PTX of a dozen kernels, so that any change to the compiler's output shows.
//!
//! `BLESS=1 cargo test -p tests --test behaviour snapshots` rewrites them. Read the diff.

mod kernels;

use std::path::Path;

use tensor_core::prelude::*;
use tensor_core::{Result, ir, ptx, wgsl};

use kernels::*;

fn compare(file: &str, found: &str) {
    let path = Path::new("behaviour/snapshots/expected").join(file);
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, found).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap_or_default();
    assert!(
        expected.lines().eq(found.lines()),
        "{} is now:\n{found}",
        path.display()
    );
}

macro_rules! snapshots {
    ($($test:ident: $kernel:ty, $types:ty;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            compare(concat!(stringify!($test), ".ir"), &ir::<$kernel, $types>()?);
            compare(concat!(stringify!($test), ".wgsl"), &wgsl::<$kernel, $types>()?);
            compare(concat!(stringify!($test), ".ptx"), &ptx::<$kernel, $types>()?);
            Ok(())
        }
    )*};
}

snapshots! {
    lines_of_f32: scale<4>, f32;
    lines_of_f16: scale<2>, f16;
    two_axes: transpose, ();
    unproven_index: gather, ();
    relation: every_other, ();
    counted_loop: row_sums, ();
    open_loop: find, ();
    local_array: look_up, ();
    shared_memory: reverse, ();
    bytes_and_atomics: histogram, ();
    subgroups: centre, ();
    fragments: square, ();
    defined_maths: harmonic, ();
    blocks: centre_blocks, ();
}
