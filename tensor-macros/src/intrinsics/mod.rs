//! The table of built-in functions and methods, for both crates.
//!
//! It lies here because the macros need it before `tensor-core` is compiled. That crate reads it
//! through the macros in [`export`].

pub mod export;
mod functions;
mod operations;

use std::collections::HashMap;
use std::sync::LazyLock;

use functions::FUNCTIONS;
use operations::OPERATIONS;

/// What is known about a built-in function or method. A user's own may have the same name.
#[derive(Clone, Copy)]
pub struct Intrinsic {
    pub name: &'static str,
    pub home: Home,
    pub effect: Effect,
    pub varies: Varies,
    pub operands: Operands,
}

impl Intrinsic {
    /// Whether it returns a plain value, as a host function does, and not a `Call`.
    pub fn is_from_std(self) -> bool {
        matches!(self.home, Home::Std | Home::Ext)
    }

    /// Whether it is an id, a size of the hardware's, a barrier, a vote or a subgroup operation.
    pub fn is_hardware(self) -> bool {
        self.home == Home::Free
            && (self.effect, self.varies) != (Effect::Computes, Varies::WithOperands)
    }
}

/// Where its Rust signature is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// In `std`, `half` or the number traits. It returns a plain value, so only its name tells it
    /// from a host function.
    Std,
    /// In `FloatExt`. As `Std`, but kernels find it without an import.
    Ext,
    /// On one of the kernel language's types.
    Method,
    /// A function of the kernel language.
    Free,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It only computes a value.
    Computes,
    /// Its result doesn't depend on what the receiver holds.
    Layout,
    /// It reads memory or the invocation's place, so its result is never a constant.
    Reads,
    /// It writes to a tensor or to shared memory.
    Writes,
    /// It waits for the whole workgroup.
    Waits,
    Other,
}

/// Between whom its result can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Varies {
    /// Nobody, whatever its operands are.
    Never,
    /// Those whose operands differ.
    WithOperands,
    Subgroup,
    Invocation,
}

/// What follows the receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    Any,
    /// Values of the receiver's type.
    Alike,
    /// An index.
    Indexed,
    /// An index and a value.
    IndexedValue,
    /// An index and two values.
    IndexedPair,
}

/// A function of floats, as a row of [`functions`].
struct Function {
    owner: Owner,
    variant: &'static str,
    name: &'static str,
    /// The name of the operand after the receiver, or nothing.
    argument: &'static str,
    docs: &'static [&'static str],
    columns: &'static [(&'static str, &'static str)],
}

/// Who offers a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    /// The trait in the prelude. A method more would clash with users' traits, so it is closed.
    Float,
    FloatExt,
    /// Only definitions use it.
    Compiler,
}

impl Function {
    fn intrinsic(&self) -> Option<Intrinsic> {
        Some(Intrinsic {
            name: self.name,
            home: match self.owner {
                Owner::Float => Home::Std,
                Owner::FloatExt => Home::Ext,
                Owner::Compiler => return None,
            },
            effect: Effect::Computes,
            varies: Varies::WithOperands,
            operands: if self.argument.is_empty() {
                Operands::Any
            } else {
                Operands::Alike
            },
        })
    }
}

fn all() -> impl Iterator<Item = Intrinsic> {
    let functions = FUNCTIONS.iter().filter_map(Function::intrinsic);
    functions.chain(OPERATIONS.iter().copied())
}

/// The built-in function or method called `name`.
pub fn find(name: &str) -> Option<Intrinsic> {
    static BY_NAME: LazyLock<HashMap<&str, Intrinsic>> =
        LazyLock::new(|| all().map(|row| (row.name, row)).collect());
    BY_NAME.get(name).copied()
}

/// Whether `name` is a method of `Bf16Ext`.
pub fn extends_bf16(name: &str) -> bool {
    let mut of_float = FUNCTIONS.iter().filter(|row| row.owner == Owner::Float);
    of_float.any(|row| row.name == name) || ["abs", "mul_add", "powi", "sin_cos"].contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut names = Vec::from_iter(all().map(|row| row.name));
        names.sort_unstable();
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    }

    #[test]
    fn every_function_runs_on_the_host_and_on_a_gpu() {
        for function in FUNCTIONS {
            let has = |wanted| function.columns.iter().any(|column| column.0 == wanted);
            assert!(has("host"), "{}", function.name);
            for language in ["wgsl", "ptx"] {
                assert!(has(language) || has("definition"), "{}", function.name);
            }
        }
    }
}
