//! The rows of the table in `tensor-macros/src/intrinsics`, as enums.

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {
        /// A function of one float or two.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($variant,)*
        }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }

            pub fn is_binary(self) -> bool {
                match self {
                    $(Self::$variant => !stringify!($($argument)?).is_empty(),)*
                }
            }

            /// Applies it to a row of floats' bits. A unary function ignores `second`.
            pub fn apply(self, out: &mut [u32], first: &[u32], second: &[u32]) {
                let rows = out.iter_mut().zip(first).zip(second);
                match self {
                    $(Self::$variant => for ((out, &first), &_second) in rows {
                        $(let $argument = f32::from_bits(_second);)?
                        *out = $host(f32::from_bits(first) $(, $argument)?).to_bits();
                    })*
                }
            }
        }
    };
}
tensor_core_macros::with_functions!(functions, host);

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|function| function.name() == name)
    }
}

/// Between whom a result can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Varies {
    Never,
    /// Those whose operands differ.
    WithOperands,
    Subgroup,
    Invocation,
}

macro_rules! operations {
    ($($variant:ident $name:ident $varies:ident;)*) => {
        /// A built-in function or method that is not a [`Function`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operation {
            $($variant,)*
        }

        impl Operation {
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }

            pub fn varies(self) -> Varies {
                match self {
                    $(Self::$variant => Varies::$varies,)*
                }
            }
        }
    };
}
tensor_core_macros::with_operations!(operations);
