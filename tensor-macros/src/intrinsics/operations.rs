//! The other built-in functions and methods, which lowering composes from the IR's operations.
//!
//! `tensor-core` gets an enum of them. Their signatures are `std`'s, or stand in its `lang`.

use super::Effect::{Computes, Layout, Other, Reads, Waits, Writes};
use super::Home::{Free, Method, Std};
use super::Varies::{Invocation, Never, Subgroup, WithOperands};
use super::{Intrinsic, Operands};

macro_rules! operations {
    ($(($home:expr, $effect:expr, $varies:expr, $operands:ident): $($name:ident)*;)*) => {
        pub const OPERATIONS: &[Intrinsic] = &[$($(Intrinsic {
            name: stringify!($name),
            home: $home,
            effect: $effect,
            varies: $varies,
            operands: Operands::$operands,
        },)*)*];
    };
}

operations! {
    (Std, Computes, WithOperands, Alike):
        clamp div_euclid max min mul_add rem_euclid saturating_add saturating_sub wrapping_add
        wrapping_mul wrapping_sub;
    (Std, Computes, WithOperands, Any):
        abs abs_diff cast_signed cast_unsigned count_ones count_zeros div_ceil from from_bits
        from_f32 ilog2 is_finite is_infinite is_multiple_of is_nan is_power_of_two
        is_sign_negative is_sign_positive iter iter_mut leading_zeros log next_multiple_of
        next_power_of_two pow powi reverse_bits rotate_left rotate_right sin_cos to_bits
        to_degrees to_f32 to_radians trailing_zeros unsigned_abs wrapping_abs wrapping_neg
        wrapping_pow wrapping_shl wrapping_shr;
    (Std, Layout, Never, Any): len;

    // Lines and ranges.
    (Method, Computes, WithOperands, Alike):
        dot lanes_eq lanes_ge lanes_gt lanes_le lanes_lt lanes_ne;
    (Method, Computes, WithOperands, Any):
        all any cast max_lane min_lane rev splat step_by sum to_array;
    (Method, Other, WithOperands, Any): from_array;

    // Tensors and shared memory. What a read gives also varies if the memory can be written.
    (Method, Layout, Never, Any): axis extent extents has_unit_stride origin;
    (Method, Reads, Invocation, Any): index read;
    (Method, Reads, WithOperands, Indexed): line line_along;
    (Method, Reads, WithOperands, IndexedValue): get_or;
    (Method, Reads, Invocation, Indexed): load;
    (Method, Writes, WithOperands, Any): write;
    (Method, Writes, WithOperands, IndexedValue): write_line;
    (Method, Writes, Invocation, IndexedValue):
        fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub fetch_xor store swap;
    (Method, Writes, Invocation, IndexedPair): compare_exchange;
    (Method, Other, Never, Any): new zeroed;

    // Fragments, which also have `load`, `store` and `zeroed`.
    (Method, Other, Subgroup, Any): add_product load_transposed;

    (Free, Computes, WithOperands, Any): exactly select;
    (Free, Computes, Never, Any): most_subgroups subgroup_count subgroup_size workgroup_size;
    (Free, Reads, Invocation, Any): lane_id local_id;
    (Free, Reads, Subgroup, Any): subgroup_id;
    (Free, Waits, Never, Any): barrier workgroup_all workgroup_any workgroup_broadcast;
    (Free, Other, Never, Any): subgroup_barrier;
    (Free, Other, Subgroup, Any):
        subgroup_all subgroup_any subgroup_ballot subgroup_max subgroup_min subgroup_product
        subgroup_sum;
    (Free, Other, Invocation, Any):
        subgroup_exclusive_sum subgroup_inclusive_sum subgroup_shuffle subgroup_shuffle_xor;
}
