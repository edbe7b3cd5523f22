//! The methods of `std` that kernels know, beyond the maths in [`crate::intrinsics`].
//!
//! A name here only makes the checked code ask for the receiver's type, which has the last word.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const OF_OPTIONS: &str = "and and_then as_mut as_ref cloned copied err expect filter flatten get_or_insert \
    insert is_err is_err_and is_none is_none_or is_ok is_ok_and is_some is_some_and map map_err map_or \
    map_or_else ok ok_or ok_or_else or or_else replace take unwrap unwrap_err unwrap_or unwrap_or_else xor zip";

const OF_SLICES: &str = "ends_with is_sorted select_nth_unstable select_nth_unstable_by split_first split_last \
    starts_with strip_prefix strip_suffix as_mut_slice as_slice binary_search chunks chunks_exact chunks_exact_mut chunks_mut contains \
    copy_from_slice fill first first_mut get get_mut into_iter is_empty iter iter_mut last last_mut len map \
    partition_point reverse rotate_left rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by \
    sort_unstable_by_key split_at split_at_mut swap windows";

/// Those of slices whose arguments are `usize`s.
const BY_POSITION: &str = "select_nth_unstable select_nth_unstable_by \
    chunks chunks_exact chunks_exact_mut chunks_mut get get_mut rotate_left \
    rotate_right split_at split_at_mut swap windows";

/// Those of numbers that have no row among the built-ins.
const OF_NUMBERS: &str = "is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_digit is_ascii_hexdigit \
    is_ascii_lowercase is_ascii_uppercase is_ascii_whitespace to_ascii_lowercase to_ascii_uppercase is_eq is_ge is_gt \
    is_le is_lt is_ne reverse then_with ilog10 isqrt leading_ones midpoint trailing_ones \
    checked_abs checked_add checked_add_signed checked_div checked_div_euclid checked_mul checked_neg \
    checked_pow checked_rem checked_rem_euclid checked_shl checked_shr checked_sub cmp overflowing_abs \
    overflowing_add overflowing_mul overflowing_neg overflowing_pow overflowing_shl overflowing_shr \
    overflowing_sub partial_cmp then then_some total_cmp from_be_bytes from_le_bytes saturating_add_signed \
    saturating_mul swap_bytes to_be_bytes to_le_bytes try_from wrapping_add_signed";

/// Those of options and slices that change their receiver.
const CHANGING: &str = "select_nth_unstable select_nth_unstable_by \
    copy_from_slice fill get_or_insert insert replace reverse rotate_left \
    rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key swap take";

/// Adaptors whose number of items follows from their receiver's alone.
const KEEPING_LENGTH: &str = "cloned copied enumerate into_iter map rev";

/// Those whose number of items also follows from their arguments.
const CHANGING_LENGTH: &str =
    "chunks chunks_exact chunks_exact_mut chunks_mut skip step_by take windows";

/// Methods whose last argument is a closure of one parameter.
const WITH_UNARY: &str = "all and_then any filter filter_map find find_map flat_map for_each is_err_and is_none_or \
    is_ok_and is_some_and map map_err map_or map_or_else map_while rposition max_by_key min_by_key partition_point position skip_while \
    sort_by_key sort_unstable_by_key take_while";

/// Those whose last argument is a closure of two.
const WITH_BINARY: &str =
    "fold max_by min_by reduce scan select_nth_unstable_by sort_by sort_unstable_by";

/// Free functions of `std` that people import.
const FUNCTIONS: &str = "max min swap";

/// Those of slices that go by the items' own order.
const ORDERING: &str = "binary_search is_sorted select_nth_unstable sort sort_unstable";

/// The function that a key passes through, so that its type says how it is ordered.
pub const SORT_KEY: &str = "__sort_key";

/// Those of slices whose result borrows from a receiver that they only read.
const LENDING: &str =
    "chunks chunks_exact first get iter last split_at split_first split_last windows";

super::names::lists! {
    lends_items: LENDING,
    orders_items: ORDERING,
    is_function: FUNCTIONS,
    is_of_options: OF_OPTIONS,
    is_of_slices: OF_SLICES,
    takes_positions: BY_POSITION,
    is_of_numbers: OF_NUMBERS,
    changes_receiver: CHANGING,
    keeps_length: KEEPING_LENGTH,
    changes_length: CHANGING_LENGTH,
    takes_unary: WITH_UNARY,
    takes_binary: WITH_BINARY,
}

/// Stands for a name in a type.
pub fn key(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(name)
}
