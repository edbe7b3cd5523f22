//! Turns a kernel's syntax tree into IR, by running it on symbolic values.
//!
//! Helpers are inlined, constant branches vanish and `#[unroll]` loops are laid out here. rustc has
//! checked the types, so values are typed dynamically, and a mismatch is a construct that the
//! macros let through: it becomes an error with the Rust line, never a panic.

mod arguments;
mod calls;
mod cell;
mod control;
mod entry;
mod expr;
mod fragments;
mod hardware;
mod integers;
mod loops;
mod math;
mod methods;
mod operators;
mod overwrite;
mod pattern;
mod place;
mod print;
mod tensors;
mod val;

pub use arguments::{Argument, ExtentPlan, FAULT_SLOT_WORD, GRID_WORD, HEADER_WORDS};
pub use entry::{LARGEST_EXTENT, Lowered, lower};

use super::hidden::Body;
use crate::error::{Error, Location};
use crate::ir::{Block, Builder, Site, SiteKind, Target, Value};
use control::Exit;
use place::Place;
use tensors::Indexed;
use val::Val;

/// Why an expression has no value.
enum Stop {
    /// Control has jumped away, or is sure to have faulted.
    Jumped,
    Failed(Box<Error>),
}

type Flow<T = Val> = Result<T, Stop>;

/// One function that is being inlined.
struct Frame {
    body: Body,
    locals: Vec<Option<Place>>,
    exits: Vec<Exit>,
    line: u32,
}

struct Lowering {
    ir: Builder,
    target: Target,
    frame: Frame,
    /// How many helpers deep the current frame is.
    depth: u32,
    /// The kernel's tensor and shape parameters.
    indexed: Vec<Indexed>,
    dimensions: Vec<(&'static str, Value)>,
    /// Fills the constant tables, before anything else runs.
    prologue: Block,
    tile_items: Vec<overwrite::TileItem>,
}

impl Frame {
    fn new(body: Body) -> Self {
        Self {
            locals: vec![None; body.function.locals as usize],
            exits: Vec::new(),
            line: body.function.line,
            body,
        }
    }
}

impl Lowering {
    fn location(&self) -> Location {
        Location {
            file: self.frame.body.function.file,
            line: self.frame.line,
        }
    }

    fn site(&mut self, kind: SiteKind) -> Site {
        self.ir.site(self.location(), kind)
    }

    fn fail<T>(&self, problem: impl Into<String>, fix: &'static str) -> Flow<T> {
        let (kernel, location) = (self.ir.program.name, self.location());
        Err(Stop::Failed(Box::new(Error::InvalidKernel {
            kernel,
            location,
            problem: problem.into(),
            fix,
        })))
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
