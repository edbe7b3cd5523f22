//! Lets a test that is written to block wait for a future, by suspending its whole stack.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use js_sys::{Function, Promise};
use tensor_core::prelude::*;
use tensor_core::{Layout, Result, Storable};
use wasm_bindgen::JsValue;

thread_local! {
    /// Resumes the test, of which one runs at a time.
    static RESUME: Cell<Option<Function>> = const { Cell::new(None) };
}

struct Alarm;

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        if let Some(resume) = RESUME.take() {
            resume.call0(&JsValue::NULL).unwrap();
        }
    }
}

pub fn wait<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    let waker = Waker::from(Arc::new(Alarm));
    loop {
        let woken = Promise::new(&mut |resolve, _| RESUME.set(Some(resolve)));
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return result;
        }
        #[expect(deprecated, reason = "it marks what is experimental")]
        js_sys::futures::jspi_block_on_promise(&woken).unwrap();
    }
}

/// Has the blocking calls of a `T`, and makes them through their async twins.
pub struct Suspending<'a, T: ?Sized>(&'a T);

pub trait Suspend {
    fn suspending(&self) -> Suspending<'_, Self> {
        Suspending(self)
    }
}

impl Suspend for Device {}
impl<E, S, R> Suspend for Tensor<E, S, R> {}
impl<E, S, R, L> Suspend for View<'_, E, S, R, L> {}
impl<T> Suspend for [T] {}

impl Suspending<'_, Device> {
    pub fn check(self) -> Result<()> {
        wait(self.0.check_async())
    }
}

impl<E: Storable, S: Shape, R> Suspending<'_, Tensor<E, S, R>> {
    pub fn to_vec(&self) -> Result<Vec<E>> {
        wait(self.0.to_vec_async())
    }

    pub fn to_device(&self, device: &Device) -> Result<Tensor<E, S, R>> {
        wait(self.0.to_device_async(device))
    }
}

impl<E: Storable, R> Suspending<'_, Tensor<E, (), R>> {
    pub fn to_scalar(&self) -> Result<E> {
        wait(self.0.to_scalar_async())
    }
}

impl<E: Element, S: Shape, R: Role, L: Layout> Suspending<'_, View<'_, E, S, R, L>> {
    pub fn to_vec(&self) -> Result<Vec<E>> {
        wait(self.0.to_vec_async())
    }
}

/// A slice's method only shares the name.
impl<T: Clone> Suspending<'_, [T]> {
    pub fn to_vec(&self) -> Vec<T> {
        self.0.to_vec()
    }
}
