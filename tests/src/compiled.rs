//! Listens to the log for the shaders that a test compiles, and for warnings.

use std::cell::RefCell;

thread_local! {
    static COMPILED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// tensor-core logs each new shader whole, on the thread of the test that launched it.
struct Listener;

impl log::Log for Listener {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        (metadata.level() == log::Level::Trace || metadata.level() <= log::Level::Warn)
            && metadata.target().starts_with("tensor_core::")
    }

    fn log(&self, record: &log::Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let text = record.args().to_string();
        #[cfg(feature = "backends")]
        if text.contains("@compute") {
            crate::shaders::assert_translates(&text);
        }
        if record.level() <= log::Level::Warn {
            let is_about_an_op = text.contains("`allow(") && text.contains("src/ops/");
            assert!(!is_about_an_op, "the library draws a warning: {text}");
            WARNINGS.with_borrow_mut(|warnings| warnings.push(text));
        } else if text.contains("@compute") || text.contains(".entry") {
            COMPILED.with_borrow_mut(|compiled| compiled.push(text));
        }
    }

    fn flush(&self) {}
}

pub fn listen() {
    if log::set_logger(&Listener).is_ok() {
        log::set_max_level(log::LevelFilter::Trace);
    }
}

/// The WGSL or PTX that this thread has compiled since the last call. A device compiles each shader once,
/// so a test that counts them needs a [`gpu`](crate::gpu) of its own.
pub fn take_compiled_shaders() -> Vec<String> {
    COMPILED.take()
}

/// What `work` gives, and the warnings and errors that it logs.
pub fn with_warnings<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    listen();
    WARNINGS.take();
    (work(), WARNINGS.take())
}
