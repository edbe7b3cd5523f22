//! Tensors of structs. A struct is too large for a [`Code`], so its code is a key to look it up by.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;

use super::memory::{Memory, Place};
use super::numbers::Code;

/// A generated struct. Its default is all zero bits.
pub trait Record: Copy + Debug + Default + 'static {
    /// One whose fields all depend on `word`.
    fn make(word: u32) -> Self;
}

thread_local! {
    static RECORDS: RefCell<HashMap<Code, Box<dyn Any>>> = RefCell::default();
}

/// A hash of every field.
pub fn code_of<R: Record>(record: R) -> Code {
    let mut hasher = DefaultHasher::new();
    (type_name::<R>(), format!("{record:?}")).hash(&mut hasher);
    let code = hasher.finish();
    RECORDS.with_borrow_mut(|records| records.insert(code, Box::new(record)));
    code
}

/// The record that had this code on this thread. Past a tile's edge the code is 0.
pub fn record_of<R: Record>(code: Code) -> R {
    if code == 0 {
        return R::default();
    }
    RECORDS.with_borrow(|records| *records[&code].downcast_ref().expect("a code has one type"))
}

pub struct Records<R> {
    codes: Memory<Code>,
    record: PhantomData<R>,
}

impl<R: Record> Records<R> {
    pub fn new(codes: Memory<Code>) -> Self {
        Self {
            codes,
            record: PhantomData,
        }
    }

    #[track_caller]
    pub fn get(&self, index: impl Place) -> R {
        record_of(self.codes.get(index))
    }

    #[track_caller]
    pub fn set(&self, index: impl Place, record: R) {
        self.codes.set(index, code_of(record));
    }

    #[track_caller]
    pub fn update(&self, index: impl Place, change: impl FnOnce(&mut R)) {
        let mut record = self.get(index);
        change(&mut record);
        self.set(index, record);
    }

    pub fn get_or(&self, index: impl Place, default: R) -> R {
        record_of(self.codes.get_or(index, code_of(default)))
    }

    pub fn items(&self) -> Vec<R> {
        self.codes.items().into_iter().map(record_of).collect()
    }

    pub fn read(&self) -> R {
        self.get(0)
    }

    pub fn write(&self, record: R) {
        self.set(0, record);
    }
}
