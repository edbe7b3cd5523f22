//! The names that the translation has to know.

/// Methods and associated functions of `std`, `half` and the number traits that kernels have.
/// They return plain values, so their type can't tell them from host functions.
const FROM_STD: &str = "
    abs abs_diff acos asin atan atan2 cast_signed cast_unsigned cbrt ceil clamp copysign cos cosh
    count_ones count_zeros div_ceil div_euclid exp exp2 exp_m1 fast_cos fast_ln fast_max fast_min
    fast_powf fast_sin floor fract from from_bits from_f32 hypot ilog2 is_finite is_infinite
    is_multiple_of is_nan is_power_of_two is_sign_negative is_sign_positive iter iter_mut
    leading_zeros len ln ln_1p log log10 log2 max min mul_add next_multiple_of next_power_of_two pow
    powf powi recip rem_euclid reverse_bits rotate_left rotate_right round round_ties_even rsqrt
    saturating_add saturating_sub signum sin sin_cos sinh sqrt tan tanh to_bits to_degrees to_f32
    to_radians trailing_zeros trunc unsigned_abs wrapping_abs wrapping_add wrapping_mul wrapping_neg
    wrapping_pow wrapping_shl wrapping_shr wrapping_sub";

/// Methods of lines and ranges that only compute a value.
const PURE: &str = "
    all any cast dot lanes_eq lanes_ge lanes_gt lanes_le lanes_lt lanes_ne max_lane min_lane rev
    splat step_by sum to_array get_or line line_along";

/// Methods of lines whose arguments are lines too.
const BETWEEN_LINES: &str = "
    atan2 clamp copysign div_euclid dot fast_max fast_min fast_powf hypot lanes_eq lanes_ge lanes_gt
    lanes_le lanes_lt lanes_ne max min mul_add powf rem_euclid saturating_add saturating_sub
    wrapping_add wrapping_mul wrapping_sub";

/// Methods whose result doesn't depend on what the receiver holds.
const ABOUT_LAYOUT: &str = "axis extent extents has_unit_stride len origin";

/// Methods that write to a tensor.
const WRITING: &str = "
    compare_exchange fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub fetch_xor swap write
    write_line";

/// Functions whose result is the same in a whole workgroup, whatever their arguments.
const UNIFYING: &str = "workgroup_all workgroup_any workgroup_broadcast";

/// Calls whose result is never a constant.
const RUN_TIME: &str = "get_or index lane_id line line_along load local_id origin read subgroup_id";

/// Functions that give an invocation's number.
const IDS: &str = "lane_id local_id subgroup_id";

/// Adaptors that people try on ranges and arrays.
const ITERATING: &str = "chain enumerate filter fold for_each into_iter map skip take zip";

const ONE_NUMBER: &str = "Idx bool f16 f32 i32 u32 usize";

const SUFFIXES: &str = "bf16 f16 f32 i32 i8 u32 u8";

const STORED: &str = "bf16 i8 u8";

const HEAP: &str = "Arc BTreeMap Box HashMap HashSet Rc String Vec VecDeque";

const WIDE: &str = "char f64 i128 i16 i64 isize u128 u16 u64";

/// For a method that takes a tensor's index first, how many arguments follow it.
pub fn arguments_after_index(method: &str) -> Option<usize> {
    match method {
        "line" | "line_along" | "load" => Some(0),
        "compare_exchange" => Some(2),
        "write" => None,
        _ => (method == "get_or" || is_writing(method)).then_some(1),
    }
}

macro_rules! lists {
    ($($test:ident: $list:ident,)*) => {$(
        pub fn $test(name: &str) -> bool {
            $list.split_whitespace().any(|known| known == name)
        }
    )*};
}

lists! {
    is_from_std: FROM_STD,
    is_pure: PURE,
    is_between_lines: BETWEEN_LINES,
    is_about_layout: ABOUT_LAYOUT,
    is_writing: WRITING,
    is_unifying: UNIFYING,
    is_run_time: RUN_TIME,
    is_id: IDS,
    is_iterating: ITERATING,
    is_one_number: ONE_NUMBER,
    is_suffix: SUFFIXES,
    is_stored: STORED,
    is_heap: HEAP,
    is_missing_number: WIDE,
}
