//! The methods of `std` that kernels know, beyond the maths in [`crate::intrinsics`].
//!
//! A name here only makes the checked code ask for the receiver's type, which has the last word.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const OF_OPTIONS: &str = "get_or_insert_with inspect take_if \
    and and_then as_mut as_ref cloned copied err expect filter flatten get_or_insert \
    insert is_err is_err_and is_none is_none_or is_ok is_ok_and is_some is_some_and map map_err map_or \
    map_or_else ok ok_or ok_or_else or or_else replace take unwrap unwrap_err unwrap_or unwrap_or_else xor zip";

const OF_SLICES: &str = "each_mut each_ref swap_with_slice \
    eq_ignore_ascii_case is_ascii make_ascii_lowercase make_ascii_uppercase trim_ascii \
    trim_ascii_end trim_ascii_start first_chunk last_chunk split_first_chunk split_last_chunk \
    split_at_checked split_at_mut_checked split_first_mut split_last_mut \
    binary_search_by binary_search_by_key chunk_by clone_from_slice copy_within fill_with split \
    ends_with is_sorted select_nth_unstable select_nth_unstable_by split_first split_last \
    starts_with strip_prefix strip_suffix as_mut_slice as_slice binary_search chunks chunks_exact chunks_exact_mut chunks_mut contains \
    copy_from_slice fill first first_mut get get_mut into_iter is_empty iter iter_mut last last_mut len map \
    partition_point reverse rotate_left rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by \
    sort_unstable_by_key split_at split_at_mut swap windows";

/// Those of slices whose arguments are `usize`s.
const BY_POSITION: &str = "split_at_checked split_at_mut_checked copy_within select_nth_unstable select_nth_unstable_by \
    chunks chunks_exact chunks_exact_mut chunks_mut get get_mut rotate_left \
    rotate_right split_at split_at_mut swap windows";

/// Those of numbers that have no row among the built-ins.
const OF_NUMBERS: &str = "as_micros as_millis as_nanos as_secs as_secs_f32 as_secs_f64 \
    checked_add_unsigned ilog saturating_add_unsigned wrapping_add_unsigned wrapping_div \
    wrapping_rem checked_ilog10 checked_ilog2 eq_ignore_ascii_case from_digit from_ne_bytes from_u32 \
    is_ascii_control is_ascii_graphic is_ascii_punctuation is_digit is_negative is_positive saturating_abs \
    saturating_neg saturating_pow to_digit to_ne_bytes \
    is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_digit is_ascii_hexdigit \
    is_ascii_lowercase is_ascii_uppercase is_ascii_whitespace to_ascii_lowercase to_ascii_uppercase is_eq is_ge is_gt \
    is_le is_lt is_ne reverse then_with ilog10 isqrt leading_ones midpoint trailing_ones \
    checked_abs checked_add checked_add_signed checked_div checked_div_euclid checked_mul checked_neg \
    checked_pow checked_rem checked_rem_euclid checked_shl checked_shr checked_sub cmp overflowing_abs \
    overflowing_add overflowing_mul overflowing_neg overflowing_pow overflowing_shl overflowing_shr \
    overflowing_sub partial_cmp then then_some total_cmp from_be_bytes from_le_bytes saturating_add_signed \
    saturating_mul swap_bytes to_be_bytes to_le_bytes try_from wrapping_add_signed";

/// Those of options and slices that change their receiver.
const CHANGING: &str = "get_or_insert_with swap_with_slice take_if make_ascii_lowercase make_ascii_uppercase \
    clone_from_slice copy_within fill_with select_nth_unstable select_nth_unstable_by \
    copy_from_slice fill get_or_insert insert replace reverse rotate_left \
    rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key swap take";

/// Adaptors whose number of items follows from their receiver's alone.
const KEEPING_LENGTH: &str = "cloned copied enumerate into_iter map rev";

/// Those whose number of items also follows from their arguments.
const CHANGING_LENGTH: &str =
    "chunks chunks_exact chunks_exact_mut chunks_mut skip step_by take windows";

/// Methods whose last argument is a closure of one parameter.
const WITH_UNARY: &str = "take_if binary_search_by binary_search_by_key inspect next_if rfind split try_for_each \
    all and_then any filter filter_map find find_map flat_map for_each is_err_and is_none_or \
    is_ok_and is_some_and map map_err map_or map_or_else map_while rposition max_by_key min_by_key partition_point position skip_while \
    sort_by_key sort_unstable_by_key take_while";

/// Those whose last argument is a closure of two.
const WITH_BINARY: &str = "chunk_by fold max_by min_by reduce rfold try_fold scan select_nth_unstable_by sort_by sort_unstable_by";

/// Free functions of `std` that people import.
const FUNCTIONS: &str = "max min swap";

/// Those of slices that go by the items' own order.
const ORDERING: &str = "binary_search is_sorted select_nth_unstable sort sort_unstable";

/// The methods of `Ord` and `PartialOrd`.
const COMPARING: &str = "clamp cmp max min partial_cmp";

/// The function that a key passes through, so that its type says how it is ordered.
pub const SORT_KEY: &str = "__sort_key";

/// Those of slices whose result borrows from a receiver that they only read.
const LENDING: &str = "each_ref first_chunk last_chunk split_at_checked split_first_chunk split_last_chunk trim_ascii \
    trim_ascii_end trim_ascii_start as_bytes bytes chars chunk_by chunks chunks_exact first get iter last split split_at split_first split_last windows";

/// Those of slices that also take a range of positions.
const WITH_RANGE: &str = "copy_within get get_mut";

/// The methods of iterators, ranges and text, each list under the name that `tensor-core` has for it.
const OTHERS: [(&str, &str); 7] = [
    (
        "ADAPTOR",
        "by_ref chain cloned copied cycle enumerate filter filter_map flat_map flatten inspect into_iter map \
        map_while peekable rev scan skip skip_while step_by take take_while zip",
    ),
    (
        "CONSUMER",
        "all any count find find_map fold for_each last max_by max_by_key min_by min_by_key nth position \
        reduce try_fold try_for_each",
    ),
    ("TOTAL", "product sum"),
    ("EXTREME", "max min"),
    ("OF_BOTH", "is_empty len"),
    ("OF_RANGES", "contains end start"),
    ("OF_TEXT", "as_bytes bytes chars"),
];

/// Which of those lists has `name`.
pub fn other_kind(name: &str) -> Option<&'static str> {
    let has_it = |list: &&(&str, &str)| super::names::is_among(name, list.1);
    OTHERS.iter().find(has_it).map(|list| list.0)
}

super::names::lists! {
    takes_ranges: WITH_RANGE,
    lends_items: LENDING,
    orders_items: ORDERING,
    compares: COMPARING,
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
