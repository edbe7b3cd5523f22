//! How a call's type tells the compiler what was called, and what it does.

use std::marker::PhantomData;

use hidden::{Method, No};

/// The result of a function that only kernels can call. Inside a kernel it is simply a `T`.
///
/// The other parameters say which function it is, whether it waits at a barrier, and whether its
/// result can differ between invocations that pass the same arguments.
#[must_use = "this function only runs inside a `#[kernel]` or `#[device_fn]`"]
pub struct Call<T, Callee = Method, Waits = No, Varies = No>(
    PhantomData<(T, Callee, Waits, Varies)>,
);

impl<T, Callee, Waits, Varies> Call<T, Callee, Waits, Varies> {
    pub(crate) const NEW: Self = Self(PhantomData);
}

pub(crate) mod hidden {
    use std::marker::PhantomData;

    use super::Call;
    use crate::lang::constants::Constant;
    use crate::lang::syntax::{Function, Reader};
    use crate::lang::value::{DeviceValue, Form};

    /// An effect that is absent. It is `Send`, and auto traits show through `impl Trait`, so
    /// effects cross helpers and crates without being declared.
    pub struct No;

    /// An effect that is present.
    pub struct Yes(PhantomData<*const ()>);

    /// A call whose result differs between invocations.
    pub type Varying<T, Callee = Method> = Call<T, Callee, No, Yes>;

    /// What type inference found out at one place in a body.
    #[derive(Clone)]
    pub enum Finding {
        /// The type of a literal, a cast or a method of `std`.
        Type(Form),
        /// A function that the compiler implements.
        Intrinsic(Intrinsic),
        /// A function of `std` that lowering knows by its name and its receiver.
        Library(Intrinsic),
        /// A method of blocks or spans.
        Blocks(Intrinsic),
        /// A function of the host's that has the name of one that kernels know.
        Host,
        /// Something that orders values of this type, whose order is not a derived one.
        Unordered(&'static str),
        /// A method of `Iterator`, on a type of the user's with this `next`; and the form of its sum or its order.
        Iterating(fn() -> Body, Form),
        /// A `#[device_fn]`.
        Helper(fn() -> Body),
    }

    /// An intrinsic and its generic arguments.
    #[derive(Clone, Default)]
    pub struct Intrinsic {
        /// Set for free functions, which `use` can rename.
        pub name: Option<&'static str>,
        /// Its type argument.
        pub form: Option<Form>,
        /// Its axis argument.
        pub axis: i32,
        /// Its length argument.
        pub len: usize,
    }

    /// One instance of a function: its syntax, and all that depends on its generic arguments.
    pub struct Body {
        /// The syntax tree.
        pub function: &'static Function,
        /// Indexed by the tree's probes.
        pub findings: Vec<Finding>,
        /// Indexed by the tree's constants.
        pub constants: Vec<Constant>,
    }

    /// A type that stands for findings: one, or a tree of tuples of them.
    pub trait Findings {
        /// Appends them in order.
        fn collect(findings: &mut Vec<Finding>);
    }

    /// The part of a function that needs no inference.
    pub trait Source {
        /// The syntax tree, as `syntax::reader` reads it.
        const TREE: &'static str;
        /// The numbers in it that only rustc knows.
        const NUMBERS: &'static [u32] = &[];
        /// The values of the paths that the body mentions.
        fn constants() -> Vec<Constant>;
    }

    /// A `#[device_fn]` with source `S` and findings `P`.
    pub struct Helper<S, P>(PhantomData<(S, P)>);

    pub fn body<S: Source, P: Findings>() -> Body {
        let mut findings = Vec::new();
        P::collect(&mut findings);
        Body {
            function: Reader {
                text: S::TREE,
                numbers: S::NUMBERS,
            }
            .function(),
            findings,
            constants: S::constants(),
        }
    }

    impl<S: Source, P: Findings> Findings for Helper<S, P> {
        fn collect(findings: &mut Vec<Finding>) {
            findings.push(Finding::Helper(body::<S, P>));
        }
    }

    /// The type `T`.
    pub struct Typed<T>(PhantomData<T>);

    impl<T: DeviceValue> Findings for Typed<T> {
        fn collect(findings: &mut Vec<Finding>) {
            findings.push(Finding::Type(T::__form()));
        }
    }

    /// An intrinsic method, known by its name, with its generic arguments.
    pub struct Method<T = (), const AXIS: i32 = 0, const LEN: usize = 0>(PhantomData<T>);

    impl<T: DeviceValue, const AXIS: i32, const LEN: usize> Findings for Method<T, AXIS, LEN> {
        fn collect(findings: &mut Vec<Finding>) {
            findings.push(Finding::Intrinsic(Intrinsic {
                name: None,
                form: Some(T::__form()),
                axis: AXIS,
                len: LEN,
            }));
        }
    }

    /// A function of the library, with its type argument and its length argument.
    pub struct Library<T = (), const LEN: usize = 0>(PhantomData<T>);

    impl<T: DeviceValue, const LEN: usize> Findings for Library<T, LEN> {
        fn collect(findings: &mut Vec<Finding>) {
            findings.push(Finding::Library(Intrinsic {
                form: Some(T::__form()),
                len: LEN,
                ..Intrinsic::default()
            }));
        }
    }

    macro_rules! tuples {
        () => {
            impl Findings for () {
                fn collect(_: &mut Vec<Finding>) {}
            }
        };
        ($first:ident $($rest:ident)*) => {
            impl<$first: Findings, $($rest: Findings),*> Findings for ($first, $($rest),*) {
                fn collect(findings: &mut Vec<Finding>) {
                    $first::collect(findings);
                    $($rest::collect(findings);)*
                }
            }
            tuples!($($rest)*);
        };
    }
    tuples!(A B C D E F G H);
}
