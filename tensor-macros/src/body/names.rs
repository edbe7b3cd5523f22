//! The names of types and of `std`'s items that the translation has to know. Built-in functions are
//! in [`crate::intrinsics`].

/// Adaptors that people try on ranges and arrays.
const ADAPTORS: &str = "chain enumerate filter fold for_each into_iter map skip sum take zip";

/// Built-in methods that give something to loop over.
const ITERATORS: &str = "axis iter iter_mut rev step_by";

/// Built-in methods that give an array or its items, whose number is in its type.
const OVER_ARRAYS: &str = "iter iter_mut to_array";

/// Methods of tensors that give a number for each axis.
const PER_AXIS: &str = "extents index origin";

const ONE_NUMBER: &str = "Idx bool f16 f32 i32 u32 usize";

const NUMBER_TRAITS: &str = "Element Float Int Number";

const SUFFIXES: &str = "bf16 f16 f32 i32 i8 u32 u8";

const STORED: &str = "bf16 i8 u8";

const TENSORS: &str = "Each Scatter Tensor Tile";

const HEAP: &str = "Arc BTreeMap Box HashMap HashSet Rc String Vec VecDeque";

const WIDE: &str = "char f64 i128 i16 i64 isize u128 u16 u64";

macro_rules! lists {
    ($($test:ident: $list:ident,)*) => {$(
        pub fn $test(name: &str) -> bool {
            $list.split(' ').any(|known| known == name)
        }
    )*};
}

lists! {
    is_adaptor: ADAPTORS,
    is_iterator: ITERATORS,
    is_over_array: OVER_ARRAYS,
    is_per_axis: PER_AXIS,
    is_one_number: ONE_NUMBER,
    is_number_trait: NUMBER_TRAITS,
    is_suffix: SUFFIXES,
    is_stored: STORED,
    is_tensor: TENSORS,
    is_heap: HEAP,
    is_missing_number: WIDE,
}

pub fn is_number(name: &str) -> bool {
    is_one_number(name) || is_suffix(name)
}
