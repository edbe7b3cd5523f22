//! The names of types and of `std`'s items that the translation has to know. Built-in functions are
//! in [`crate::intrinsics`].

/// Methods of iterators that kernels lack.
const ADAPTORS: &str = "collect fuse partition unzip";

/// Built-in methods that give something to loop over.
const ITERATORS: &str = "axis chain chunks cloned copied cycle enumerate filter filter_map flat_map flatten into_iter iter \
    iter_mut map map_while rev scan skip skip_while step_by take take_while windows zip";

/// Built-in methods that give an array or its items, whose number is in its type.
const OVER_ARRAYS: &str = "iter iter_mut to_array";

/// Methods of tensors that give a number for each axis.
const PER_AXIS: &str = "extents index origin";

const ONE_NUMBER: &str =
    "Idx bf16 bool char f16 f32 f64 i128 i16 i32 i64 i8 isize u128 u16 u32 u64 u8 usize";

const NUMBER_TRAITS: &str = "Element Float Int Integer Number Numeric Real";

const CLOSURE_TRAITS: &str = "Fn FnMut FnOnce";

const ITERATOR_TRAITS: &str = "DoubleEndedIterator ExactSizeIterator IntoIterator Iterator";

const SUFFIXES: &str = "bf16 f16 f32 f64 i128 i16 i32 i64 i8 u128 u16 u32 u64 u8";

const TENSORS: &str = "Each Scatter Tensor Tile";

const HEAP: &str = "Arc BTreeMap Box HashMap HashSet Rc String Vec VecDeque";

/// Numbers that no tensor holds.
const UNSTORED: &str = "char i128 isize u128 usize";

/// Whether `name` is one of the words of `list`. Unoptimised, a search is far quicker than a split.
pub fn is_among(name: &str, list: &str) -> bool {
    list.contains(name) && list.split(' ').any(|known| known == name)
}

macro_rules! lists {
    ($($test:ident: $list:ident,)*) => {$(
        pub fn $test(name: &str) -> bool {
            $crate::body::names::is_among(name, $list)
        }
    )*};
}
pub(super) use lists;

lists! {
    is_adaptor: ADAPTORS,
    is_iterator: ITERATORS,
    is_over_array: OVER_ARRAYS,
    is_per_axis: PER_AXIS,
    is_one_number: ONE_NUMBER,
    is_number_trait: NUMBER_TRAITS,
    is_closure_trait: CLOSURE_TRAITS,
    is_iterator_trait: ITERATOR_TRAITS,
    is_suffix: SUFFIXES,
    is_tensor: TENSORS,
    is_heap: HEAP,
    is_unstored: UNSTORED,
}

pub fn is_number(name: &str) -> bool {
    is_one_number(name) || is_suffix(name)
}

/// What stands for the type `name` in a kernel, if that has the host's width.
pub fn narrowed(name: &str) -> Option<&'static str> {
    match name {
        "usize" => Some("u32"),
        "isize" => Some("i32"),
        _ => None,
    }
}
