//! Blocks and spans. A block is one value of the IR, beside the spans of its axes.

mod elements;
mod memory;
mod products;
mod spans;

pub use spans::{OwnPart, Spans, whole_size};

use super::{Flow, Lowering, Stop, Val};
use crate::element::ElementType;
use crate::error::Error;
use crate::ir::{
    self, BinaryOp, BlockOp, Blockwise, Function, LARGEST_BLOCK, Operation, SiteKind, Space, Stmt,
    Type, Value, walk,
};
use crate::lang::hidden::Intrinsic;
use crate::lang::syntax::Expr;
use crate::lang::value::Form;
use spans::Span;

/// What the values of a [`Val::Bundle`] make up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bundle {
    /// A span of this size.
    Span(u32),
    /// A block, and then the span of each axis that has a size here. The others are `One`.
    Block {
        rank: usize,
        sizes: [Option<u32>; 2],
    },
}

/// A block of rank 1 is a row, so its first axis here is `One`.
#[derive(Clone, Copy)]
struct Axes {
    rank: usize,
    /// `None` stands for `One`.
    spans: [Option<Span>; 2],
}

#[derive(Clone, Copy)]
struct Block {
    value: Value,
    axes: Axes,
}

impl Axes {
    fn sizes(self) -> [u32; 2] {
        self.spans.map(|span| span.map_or(1, |span| span.size))
    }

    /// The axes of a block with one or two of its own.
    fn listed(own: &[Option<Span>]) -> Option<Self> {
        let spans = match *own {
            [only] => [None, only],
            [rows, columns] => [rows, columns],
            _ => return None,
        };
        Some(Self {
            rank: own.len(),
            spans,
        })
    }
}

impl From<Block> for Val {
    fn from(block: Block) -> Self {
        let Axes { rank, spans } = block.axes;
        let sizes = spans.map(|span| span.map(|span| span.size));
        let parts = spans.into_iter().flatten().flat_map(Span::values);
        let values = [block.value].into_iter().chain(parts);
        Self::Bundle(Bundle::Block { rank, sizes }, values.collect())
    }
}

impl Val {
    fn as_block(&self) -> Option<Block> {
        let Self::Bundle(Bundle::Block { rank, sizes }, values) = self else {
            return None;
        };
        let mut parts = values[1..].chunks(Span::VALUES);
        let spans = sizes.map(|size| Span::of_values(size?, parts.next()?));
        Some(Block {
            value: values[0],
            axes: Axes { rank: *rank, spans },
        })
    }

    /// The parts of a tuple. A lone span needs none around it.
    fn by_axis(&self) -> &[Self] {
        match self {
            Self::Tuple(parts) => parts,
            only => std::slice::from_ref(only),
        }
    }

    pub fn is_block(&self) -> bool {
        matches!(self, Self::Bundle(Bundle::Block { .. }, _))
    }
}

impl Lowering {
    /// A method of blocks or spans, or one of tensors that gives them.
    pub fn block_call(&mut self, name: &str, generics: &Intrinsic, args: &[Expr]) -> Flow {
        if !self.ir.program.is_blockwise {
            return self.fail(
                format!("`{name}` is for block kernels, but no parameter is marked `#[block(..)]`"),
                "mark the output `#[block(..)]`, or index the tensor",
            );
        }
        let args = self.exprs(args)?;
        let args = args.iter().map(|arg| self.referent(arg));
        let args = args.collect::<Flow<Vec<_>>>()?;
        let element = match generics.form {
            Some(Form::Scalar(element)) => Some(element),
            _ => None,
        };
        let block = match (name, &args[..]) {
            (_, [Val::Indexed(tensor), rest @ ..]) => {
                return self.tensor_blocks(name, *tensor, generics, rest);
            }
            ("start" | "end" | "until", _) => return self.span_method(name, &args),
            ("full", [axes, value]) => {
                let axes = self.written_axes(axes)?;
                self.map_elements(&[], axes, None, |_, _, _| Ok(value.clone()))?
            }
            ("from_fn", [axes, code]) => {
                let axes = self.written_axes(axes)?;
                self.map_indexed(&[], axes, element, code)?
            }
            ("map", [block, code]) => {
                let block = self.block(block)?;
                self.map_elements(&[block], block.axes, element, |this, _, given| {
                    this.invoke(code, given)
                })?
            }
            ("zip_map", [block, other, code]) => {
                let inputs = [self.block(block)?, self.block(other)?];
                let axes = self.joined_axes(&inputs)?;
                self.map_elements(&inputs, axes, element, |this, _, given| {
                    this.invoke(code, given)
                })?
            }
            ("map_indexed", [block, code]) => {
                let block = self.block(block)?;
                self.map_indexed(&[block], block.axes, element, code)?
            }
            ("transpose", [block]) => self.transposed(self.block(block)?)?,
            ("dot", [left, right]) => self.dot_product(self.block(left)?, self.block(right)?)?,
            ("sum_along", [block]) => {
                self.reduced(BinaryOp::Add, self.block(block)?, generics.axis)?
            }
            ("max_along", [block]) => {
                self.reduced(BinaryOp::Max, self.block(block)?, generics.axis)?
            }
            ("min_along", [block]) => {
                self.reduced(BinaryOp::Min, self.block(block)?, generics.axis)?
            }
            _ => {
                return self.by_element(&args, |this, args| {
                    match (Function::named(name), Operation::named(name)) {
                        (Some(function), _) => {
                            let operands = this.operands(args)?;
                            this.function(function, &operands).map(Val::Item)
                        }
                        (_, Some(method)) => this.method(method, generics, args),
                        _ => this.on_host(name),
                    }
                });
            }
        };
        Ok(block.into())
    }

    fn block(&self, val: &Val) -> Flow<Block> {
        let block = val.as_block();
        block.map_or_else(|| self.unsupported("this where a block is needed"), Ok)
    }

    /// The axes that a span, or a tuple of spans and `One`, stands for.
    fn written_axes(&self, axes: &Val) -> Flow<Axes> {
        let spans = Vec::from_iter(axes.by_axis().iter().map(Val::as_span));
        Axes::listed(&spans).map_or_else(|| self.unsupported("a block with these axes"), Ok)
    }

    /// A block for a statement to define.
    fn fresh_block(&mut self, element: ElementType, axes: Axes) -> Flow<Block> {
        let [rows, columns] = axes.sizes();
        if u64::from(rows) * u64::from(columns) > u64::from(LARGEST_BLOCK) {
            return Err(Stop::Failed(Box::new(Error::BlockTooLarge {
                kernel: self.ir.program.name,
                location: self.location(),
                rows: rows as usize,
                columns: columns as usize,
                allowed: LARGEST_BLOCK as usize,
            })));
        }
        let value = self.ir.fresh(Type::Block(element, [rows, columns]));
        Ok(Block { value, axes })
    }

    fn len_of(&mut self, span: Option<Span>) -> Value {
        span.map_or_else(|| self.ir.u32(1), |span| span.len)
    }

    fn push_blockwise(&mut self, op: BlockOp, axes: Axes) {
        let lens = axes.spans.map(|span| self.len_of(span));
        let site = self.site(SiteKind::Plain);
        let stmt = Blockwise { op, lens, site };
        self.ir.push(Stmt::Blockwise(Box::new(stmt)));
    }

    /// For two whole axes that have one type, but are rounded up to different sizes.
    pub fn different_sizes<T>(&self) -> Flow<T> {
        self.fail(
            "blocks of different lengths meet here",
            "give their axes one named dimension, so that a launch compares their extents",
        )
    }

    /// Refuses what would tell a block kernel's invocations apart, where a helper hid it from the
    /// macro.
    pub fn allow_hardware(&self, function: Operation) -> Flow<()> {
        if !self.ir.program.is_blockwise || function == Operation::Select {
            return Ok(());
        }
        self.fail(
            format!(
                "a `#[block]` kernel has no `{}`, even in a helper",
                function.name()
            ),
            "use `map_indexed` or a reduction, or make it a `#[tile]` kernel",
        )
    }

    /// Refuses single elements of memory that can be written, which every invocation would go for.
    pub fn check_block_memories(&mut self, body: &ir::Block) -> Flow<()> {
        let program = &self.ir.program;
        let mut stray = None;
        walk(body, &mut |stmt| {
            let access = stmt.access().map(|access| (access.memory, access.site));
            let found = match stmt {
                Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                    Some((access.memory, access.site))
                }
                _ => access,
            };
            stray = stray.or(found.filter(|found| program[found.0].space != Space::Input));
        });
        let Some((memory, site)) = stray.filter(|_| program.is_blockwise) else {
            return Ok(());
        };
        self.frame.caller = Some(program[site].location);
        match program[memory].space {
            Space::Shared { .. } => self.fail(
                "a `#[block]` kernel has no `Shared`, even in a helper",
                "keep the values in a block, or make it a `#[tile]` kernel",
            ),
            _ => self.fail(
                format!(
                    "a `#[block]` kernel can't reach single elements of the output `{}`",
                    program[memory].name
                ),
                "add a block to it with `add_block`",
            ),
        }
    }
}
