//! Finds the machine's vector instructions, and runs code that was built for them.

use pulp::{Arch, Simd, WithSimd};

use crate::error::{Error, Result};

const VARIABLE: &str = "TENSOR_CORE_NATIVE_ARCH";

/// The widest that there are, unless the environment asks for those of an older machine.
pub fn choose() -> Result<Arch> {
    let text = std::env::var_os(VARIABLE).unwrap_or_default();
    let text = text.to_string_lossy();
    let arch = match text.trim().to_lowercase().as_str() {
        "" => Some(Arch::new()),
        "baseline" => Some(Arch::Scalar),
        #[cfg(target_arch = "x86_64")]
        "avx2" => pulp::x86::V3::try_new().map(Arch::V3),
        _ => None,
    };
    arch.ok_or_else(|| Error::Environment {
        variable: VARIABLE,
        found: text.into_owned(),
        expected: "`baseline`, or to `avx2` on a machine that has it",
    })
}

/// Runs the copy of `work` that was built for `arch`. Only what is inlined gets its instructions, so
/// `work` and the closures in it need `#[inline(always)]`. In each copy its argument is a constant.
#[inline(always)]
pub fn vectorized(arch: Arch, work: impl FnOnce(Arch)) {
    macro_rules! copy {
        ($simd:expr, $arch:expr) => {
            Simd::vectorize(
                $simd,
                #[inline(always)]
                || work($arch),
            )
        };
    }
    #[cfg(target_arch = "x86_64")]
    match arch {
        Arch::V4(simd) => copy!(simd, Arch::V4(simd)),
        Arch::V3(simd) => copy!(simd, Arch::V3(simd)),
        _ => copy!(pulp::Scalar, Arch::Scalar),
    }
    #[cfg(not(target_arch = "x86_64"))]
    copy!(pulp::Scalar, arch)
}

/// Asks for the memory that lies some way after `place`, which the next batch is likely to use.
#[inline(always)]
pub fn prefetch_after<T>(arch: Arch, place: &T) {
    const AHEAD: usize = 8 << 10;
    #[cfg(target_arch = "x86_64")]
    if let Arch::V4(pulp::x86::V4 { sse, .. }) | Arch::V3(pulp::x86::V3 { sse, .. }) = arch {
        let ahead = std::ptr::from_ref(place).wrapping_byte_add(AHEAD);
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(ahead.cast());
    }
    let _ = (arch, place, AHEAD);
}

/// The size of a vector register, unless there are only the instructions that every machine has.
pub fn vector_bits(arch: Arch) -> Option<usize> {
    struct Question;
    impl WithSimd for Question {
        type Output = Option<usize>;

        fn with_simd<S: Simd>(self, _: S) -> Option<usize> {
            (!S::IS_SCALAR).then_some(32 * S::F32_LANES)
        }
    }
    arch.dispatch(Question)
}

/// Whether a multiply-add is one instruction. Otherwise it is a slow call.
pub fn has_fma(arch: Arch) -> bool {
    vector_bits(arch).is_some() && !cfg!(target_family = "wasm")
}
