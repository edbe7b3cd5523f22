//! The tests that run in a browser. Each is an export, which `check/main.mjs` calls.

// The behaviour tests find their helpers under this name.
extern crate self as tests;

/// Exports the test `$name` to JavaScript.
macro_rules! export_test {
    ($name:ident) => {
        #[allow(deprecated, reason = "it marks what is experimental")]
        const _: () = {
            #[wasm_bindgen::prelude::wasm_bindgen(jspi, js_name = $name)]
            pub fn export() {
                crate::run($name);
            }
        };
    };
}

/// Declares tests, each of them async.
macro_rules! async_tests {
    ($(async fn $name:ident() -> $result:ty $body:block)*) => {$(
        fn $name() -> $result {
            crate::waiting::wait(async $body)
        }
        export_test!($name);
    )*};
}

mod attention;
#[allow(unused, clippy::all, reason = "these are linted where they come from")]
mod behaviour {
    include!(concat!(env!("OUT_DIR"), "/behaviour.rs"));
}
#[path = "../../../tests/src/compare.rs"]
mod compare;
mod devices;
mod failures;
#[path = "../../../tests/src/random.rs"]
mod random;
mod twins;
pub mod waiting;

pub use compare::{Bounded, EPSILON, assert_close, assert_each_within, relative_error};
pub use devices::{
    cuda_device, gpu, on_every_device, on_every_device as on_each_back_end, shared_gpu,
};
pub use random::Random;

/// What a test may return.
trait Outcome {
    fn require(self);
}

impl Outcome for () {
    fn require(self) {}
}

impl Outcome for tensor_core::Result<()> {
    fn require(self) {
        self.unwrap();
    }
}

/// A panic reaches JavaScript as a bare trap, so its message goes by a global variable.
fn run<T: Outcome>(test: fn() -> T) {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.to_string().into();
        _ = js_sys::Reflect::set(&js_sys::global(), &"panic".into(), &message);
    }));
    test().require();
}
