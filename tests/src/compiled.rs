//! Listens to the log for the shaders that a test compiles.

use std::cell::RefCell;

thread_local! {
    static COMPILED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// tensor-core logs each new shader whole, on the thread of the test that launched it.
struct Listener;

impl log::Log for Listener {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() == log::Level::Trace && metadata.target().starts_with("tensor_core::")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata())
            && let source = record.args().to_string()
            && source.contains("@compute")
        {
            #[cfg(feature = "backends")]
            crate::shaders::assert_translates(&source);
            COMPILED.with_borrow_mut(|compiled| compiled.push(source));
        }
    }

    fn flush(&self) {}
}

pub fn listen() {
    if log::set_logger(&Listener).is_ok() {
        log::set_max_level(log::LevelFilter::Trace);
    }
}

/// The WGSL that this thread has compiled since the last call. A device compiles each shader once,
/// so a test that counts them needs a [`gpu`](crate::gpu) of its own.
pub fn take_compiled_shaders() -> Vec<String> {
    COMPILED.take()
}
