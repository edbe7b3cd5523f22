//! The names that the translation has to know.

use crate::intrinsics::{self, Effect, Home, Intrinsic, Operands, Varies};

/// Adaptors that people try on ranges and arrays.
const ITERATING: &str = "chain enumerate filter fold for_each into_iter map skip take zip";

const ONE_NUMBER: &str = "Idx bool f16 f32 i32 u32 usize";

const SUFFIXES: &str = "bf16 f16 f32 i32 i8 u32 u8";

const STORED: &str = "bf16 i8 u8";

const HEAP: &str = "Arc BTreeMap Box HashMap HashSet Rc String Vec VecDeque";

const WIDE: &str = "char f64 i128 i16 i64 isize u128 u16 u64";

/// For a method that takes a tensor's index first, how many arguments follow it.
pub fn arguments_after_index(method: &str) -> Option<usize> {
    match intrinsics::find(method)?.operands {
        Operands::Indexed => Some(0),
        Operands::IndexedValue => Some(1),
        Operands::IndexedPair => Some(2),
        Operands::Any | Operands::Alike => None,
    }
}

macro_rules! questions {
    ($($test:ident: $answer:expr,)*) => {$(
        pub fn $test(name: &str) -> bool {
            let answer: fn(Intrinsic) -> bool = $answer;
            intrinsics::find(name).is_some_and(answer)
        }
    )*};
}

questions! {
    is_from_std: |row| matches!(row.home, Home::Std | Home::Ext),
    is_extension: |row| row.home == Home::Ext,
    is_pure: |row| row.home == Home::Method
        && matches!((row.effect, row.varies), (Effect::Computes | Effect::Reads, Varies::WithOperands)),
    is_between_lines: |row| row.operands == Operands::Alike,
    is_about_layout: |row| row.effect == Effect::Layout,
    is_writing: |row| row.effect == Effect::Writes,
    is_unifying: |row| row.effect == Effect::Waits && row.name != "barrier",
    is_run_time: |row| row.effect == Effect::Reads || row.name == "origin",
    is_id: |row| (row.home, row.effect) == (Home::Free, Effect::Reads),
}

macro_rules! lists {
    ($($test:ident: $list:ident,)*) => {$(
        pub fn $test(name: &str) -> bool {
            $list.split_whitespace().any(|known| known == name)
        }
    )*};
}

lists! {
    is_iterating: ITERATING,
    is_one_number: ONE_NUMBER,
    is_suffix: SUFFIXES,
    is_stored: STORED,
    is_heap: HEAP,
    is_missing_number: WIDE,
}
