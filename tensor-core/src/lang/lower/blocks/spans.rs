//! Spans: a workgroup's own, and those that cover an axis.

use super::Bundle;
use crate::ir::{BinaryOp, Value};
use crate::lang::lower::streams::Stream;
use crate::lang::lower::{Flow, Lowering, Val};

/// The size of a block's axis that holds all of a run-time `extent`. Few sizes mean few kernels.
pub fn whole_size(extent: usize) -> u32 {
    extent.clamp(8, 1 << 31).next_power_of_two() as u32
}

/// It starts at a multiple of its size. Unless it is empty, it ends within `extent`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub size: u32,
    pub start: Value,
    pub len: Value,
    pub extent: Value,
}

/// What `spans_along` gives: the spans of `size` from 0 to `end`, which is at most `extent`.
#[derive(Clone, Copy)]
pub struct Spans {
    pub size: u32,
    pub end: Value,
    pub extent: Value,
}

/// What a workgroup has of one axis under `#[block]`.
#[derive(Clone, Copy)]
pub enum OwnPart {
    Index,
    /// A span of this size.
    Span(u32),
}

impl Span {
    pub const VALUES: usize = 3;

    pub fn values(self) -> [Value; Self::VALUES] {
        [self.start, self.len, self.extent]
    }

    pub fn of_values(size: u32, values: &[Value]) -> Option<Self> {
        let &[start, len, extent] = values else {
            return None;
        };
        Some(Self {
            size,
            start,
            len,
            extent,
        })
    }
}

impl Val {
    pub(super) fn as_span(&self) -> Option<Span> {
        match self {
            Self::Bundle(Bundle::Span(size), values) => Span::of_values(*size, values),
            _ => None,
        }
    }
}

impl Lowering {
    /// The one of `spans` that has this start.
    pub(super) fn span_at(&mut self, spans: Spans, start: Value) -> Val {
        let Spans { size, end, extent } = spans;
        let len = match self.ir.program.constant(end) {
            Some(end @ 1..) if end.is_multiple_of(size) => self.ir.u32(size),
            _ => {
                let rest = self.ir.binary(BinaryOp::Sub, end, start);
                self.ir.with_constant(BinaryOp::Min, rest, size)
            }
        };
        Val::Bundle(Bundle::Span(size), vec![start, len, extent])
    }

    pub fn span_count(&mut self, spans: Spans) -> Value {
        self.ir
            .with_constant(BinaryOp::DivCeil, spans.end, spans.size)
    }

    pub fn nth_span(&mut self, spans: Spans, n: Value) -> Val {
        let start = self.ir.with_constant(BinaryOp::Mul, n, spans.size);
        self.span_at(spans, start)
    }

    pub(super) fn span_method(&mut self, name: &str, args: &[Val]) -> Flow {
        if let [Val::Stream(stream), end] = args
            && let Stream::Spans(spans) = **stream
        {
            let end = self.ir.binary(BinaryOp::Min, spans.end, self.scalar(end)?);
            return Ok(Stream::Spans(Spans { end, ..spans }).into());
        }
        match (name, args.first().and_then(Val::as_span)) {
            ("start", Some(span)) => Ok(Val::Item(span.start)),
            ("end", Some(span)) => Ok(Val::Item(self.ir.binary(
                BinaryOp::Add,
                span.start,
                span.len,
            ))),
            _ => self.fail(
                "`until` needs all the spans of an axis",
                "call it straight after `spans_along`, before any other adaptor",
            ),
        }
    }

    /// The part of `span` that lies within `extent`.
    pub(super) fn within(&mut self, span: Span, extent: Value) -> Span {
        if span.extent == extent {
            return span;
        }
        let end = self.ir.binary(BinaryOp::Max, extent, span.start);
        let rest = self.ir.binary(BinaryOp::Sub, end, span.start);
        let len = self.ir.binary(BinaryOp::Min, span.len, rest);
        Span {
            len,
            extent,
            ..span
        }
    }

    /// The axis of a block that is made from blocks with these two. Different lengths are a fault.
    pub(super) fn meet(&mut self, first: Option<Span>, second: Option<Span>) -> Flow<Option<Span>> {
        if let (Some(first), Some(second)) = (first, second) {
            if first.size != second.size {
                return self.different_sizes();
            }
            let agree = self.ir.binary(BinaryOp::Eq, first.len, second.len);
            let pieces = [
                "blocks meet along spans of different lengths, ",
                " and ",
                "",
            ];
            self.require_with(agree, pieces, [first.len, second.len]);
        }
        Ok(first.or(second))
    }
}
