//! TLS that builds without a C compiler. Its cryptography runs on most x86-64 and 64-bit Arm
//! processors; elsewhere the examples still build, and take their models from folders.

use ureq::tls::{Certificate, RootCerts, TlsConfig, TlsConfigBuilder};

/// Trusts the system's certificates. It is `None` if this processor won't do.
pub fn config() -> Option<TlsConfig> {
    let system = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = system
        .iter()
        .map(|der| Certificate::from_der(der).to_owned())
        .collect();
    Some(
        with_cryptography()?
            .root_certs(RootCerts::new_with_certs(&roots))
            .build(),
    )
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn with_cryptography() -> Option<TlsConfigBuilder> {
    // Graviola panics without these.
    #[cfg(target_arch = "x86_64")]
    let features = {
        use std::arch::is_x86_feature_detected as has;
        [
            has!("aes"),
            has!("pclmulqdq"),
            has!("avx2"),
            has!("adx"),
            has!("bmi1"),
            has!("bmi2"),
        ]
    };
    #[cfg(target_arch = "aarch64")]
    let features = {
        use std::arch::is_aarch64_feature_detected as has;
        [has!("neon"), has!("aes"), has!("pmull"), has!("sha2")]
    };
    let provider = (!features.contains(&false)).then(rustls_graviola::default_provider)?;
    Some(TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into()))
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn with_cryptography() -> Option<TlsConfigBuilder> {
    None
}
