//! Turns a kernel's syntax tree into IR, by running it on symbolic values.
//!
//! Helpers are inlined, constant branches vanish and `#[unroll]` loops are laid out here. rustc has
//! checked the types, so values are typed dynamically, and a mismatch is a construct that the
//! macros let through: it becomes an error with the Rust line, never a panic.

mod arguments;
mod ascii;
mod blocks;
mod bytes;
mod calls;
mod cell;
mod closures;
mod composed;
mod consumers;
mod control;
mod cursors;
mod drive;
mod entry;
mod exact;
mod expr;
mod extents;
mod fragments;
mod grid;
mod growing;
mod hardware;
mod integers;
mod library;
mod loops;
mod math;
mod methods;
mod operators;
mod options;
mod orders;
mod outline;
mod overflow;
mod overloads;
mod panics;
mod parameters;
mod pattern;
mod place;
mod print;
mod ranges;
mod records;
mod scans;
mod shared;
mod slice_methods;
mod slices;
mod streams;
mod tensors;
mod val;
mod variants;
mod wide;

pub use arguments::{Argument, ExtentPlan, FAULT_SLOT_WORD, GRID_WORD, HEADER_WORDS};
pub use blocks::whole_size;
pub use entry::{LARGEST_EXTENT, Lowered, Relations, lower};

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::hidden::Body;
use crate::error::{Error, Location};
use crate::ir::{Builder, Site, SiteKind, Target, Value};
use control::Exit;
use place::{Place, Tables};
use tensors::Indexed;
use val::Val;

/// The most statements that a kernel may come to, with its helpers inlined and its loops unrolled.
const MOST_STATEMENTS: usize = 1 << 17;
/// The most expressions that are evaluated on the way, those that are constant included.
const MOST_STEPS: usize = 1 << 20;

/// Why an expression has no value.
enum Stop {
    /// Control has jumped away, or is sure to have faulted.
    Jumped,
    Failed(Box<Error>),
}

type Flow<T = Val> = Result<T, Stop>;

/// A function with its generic arguments.
struct Instance {
    body: Body,
    /// Each is built when it is first mentioned.
    constants: Vec<OnceCell<Val>>,
}

/// One function that is being inlined.
struct Frame {
    instance: Rc<Instance>,
    locals: Vec<Option<Place>>,
    exits: Vec<Exit>,
    line: u32,
    /// Where its faults are reported, if Rust tracks its caller.
    caller: Option<Location>,
}

struct Lowering {
    ir: Builder,
    target: Target,
    frame: Frame,
    /// How many helpers deep the current frame is.
    depth: u32,
    steps: usize,
    /// Whether this lies inside `exactly(..)`.
    is_exact: bool,
    /// By the address of the function that makes the body.
    helpers: FxHashMap<usize, Rc<Instance>>,
    /// The kernel's tensor and shape parameters.
    indexed: Vec<Rc<Indexed>>,
    dimensions: Vec<(&'static str, Value)>,
    tables: Tables,
    growth: growing::Growth,
    collective_call: Option<outline::CollectiveCall>,
}

impl Instance {
    fn new(body: Body) -> Rc<Self> {
        let constants = vec![OnceCell::new(); body.constants.len()];
        Rc::new(Self { body, constants })
    }
}

impl Frame {
    fn new(instance: Rc<Instance>) -> Self {
        let function = instance.body.function;
        Self {
            instance,
            locals: vec![None; function.locals as usize],
            exits: Vec::new(),
            line: function.line,
            caller: None,
        }
    }
}

impl Lowering {
    fn location(&self) -> Location {
        self.frame.caller.unwrap_or(Location {
            file: self.frame.instance.body.function.file,
            line: self.frame.line,
        })
    }

    fn site(&mut self, kind: SiteKind) -> Site {
        self.ir.site(self.location(), kind)
    }

    fn fail<T>(&self, problem: impl Into<String>, fix: &'static str) -> Flow<T> {
        let kernel = self.ir.program.name;
        let location = self.location();
        Err(Stop::Failed(Box::new(Error::InvalidKernel {
            kernel,
            location,
            problem: problem.into(),
            fix,
        })))
    }

    /// Counts work that is about to be done, and refuses a kernel that has grown too large.
    fn spend(&mut self, steps: usize) -> Flow<()> {
        self.steps += steps;
        let excess = if self.ir.size() > MOST_STATEMENTS {
            format!("has over {MOST_STATEMENTS} operations")
        } else if self.steps > MOST_STEPS {
            format!("evaluates over {MOST_STEPS} expressions")
        } else {
            return Ok(());
        };
        self.fail(
            format!("the kernel is too large: with its helpers inlined and its loops unrolled, it {excess}"),
            "remove an `#[unroll]`, or call helpers from a loop in place of repeating the calls",
        )
    }

    /// For a value that is not of the kind that its use needs.
    fn unsupported<T>(&self, what: &str) -> Flow<T> {
        self.fail(
            format!("kernels don't support {what}"),
            "see docs/language.md for what they do support",
        )
    }

    /// The value of something that must be known while compiling.
    fn known(&self, value: Value, what: &str) -> Flow<u32> {
        match self.ir.program.constant(value) {
            Some(bits) => Ok(bits),
            None => self.fail(
                format!("{what} is not a constant"),
                "compute it from literals, const parameters and fixed dimensions, without `let mut`",
            ),
        }
    }
}
