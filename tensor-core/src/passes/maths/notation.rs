//! Lets a definition be written as Rust. Running it appends its operations to a routine.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops;

use super::Routine;
use crate::element::{Element, ElementType, F64};
use crate::error::Location;
use crate::ir::{
    BinaryOp, Builder, Count, Function, Op, Param, Program, SiteKind, Stmt, Type, UnaryOp, Value,
    Variable,
};

thread_local! {
    /// Kept here, so that operators need no context.
    static ROUTINE: RefCell<Builder> = RefCell::new(Builder::new(Program::default()));
}

fn emit<R>(build: impl FnOnce(&mut Builder) -> R) -> R {
    ROUTINE.with_borrow_mut(build)
}

/// A value of the routine that is being defined.
#[derive(Clone, Copy)]
pub struct Term<T>(Value, PhantomData<T>);

pub type F32 = Term<f32>;
pub type I32 = Term<i32>;
pub type U32 = Term<u32>;
pub type I64 = Term<i64>;
pub type U64 = Term<u64>;
pub type Double = Term<F64>;
pub type Bool = Term<bool>;

fn term<T: Element>(op: Op) -> Term<T> {
    Term(emit(|ir| ir.op(op, Type::Scalar(T::TYPE))), PhantomData)
}

impl<T: Element> From<T> for Term<T> {
    fn from(constant: T) -> Self {
        term(Op::constant(constant.to_register()))
    }
}

impl From<f64> for Double {
    fn from(constant: f64) -> Self {
        F64(constant).into()
    }
}

/// Appends the operations that `build` writes to `ir`, instead of to a routine.
pub fn inline<R>(ir: &mut Builder, build: impl FnOnce() -> R) -> R {
    emit(|routine| std::mem::swap(routine, ir));
    let result = build();
    emit(|routine| std::mem::swap(routine, ir));
    result
}

impl<T> Term<T> {
    /// A value of type `T`, in the program that is being appended to.
    pub fn of(value: Value) -> Self {
        Self(value, PhantomData)
    }

    pub fn value(self) -> Value {
        self.0
    }

    /// Its bits, if it is a constant that fits a word.
    pub fn known(self) -> Option<u32> {
        emit(|ir| ir.program.constant(self.0))
    }
}

/// A function of one or two terms.
pub trait Define<Operands> {
    fn define(self, name: &'static str) -> Routine;
}

fn routine<R>(name: &'static str, body: impl FnOnce() -> Term<R>) -> Routine {
    ROUTINE.set(Builder::new(Program {
        name,
        ..Program::default()
    }));
    let result = body().0;
    Routine {
        program: ROUTINE.replace(Builder::new(Program::default())).finish(),
        result,
    }
}

fn operand<T: Element>(name: &str) -> Term<T> {
    term(Op::Param(emit(|ir| {
        ir.program.params.push(Param {
            name: name.into(),
            ty: Type::Scalar(T::TYPE),
            max: u32::MAX,
        });
        ir.program.params.len() as u32 - 1
    })))
}

impl<A: Element, R, F: FnOnce(Term<A>) -> Term<R>> Define<(A, R)> for F {
    fn define(self, name: &'static str) -> Routine {
        routine(name, || self(operand("x")))
    }
}

impl<A: Element, B: Element, R, F: FnOnce(Term<A>, Term<B>) -> Term<R>> Define<(A, B, R)> for F {
    fn define(self, name: &'static str) -> Routine {
        routine(name, || self(operand("x"), operand("y")))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident $right:ty;)*) => {$(
        impl<T: Element, R: Into<Term<$right>>> ops::$operator<R> for Term<T> {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                self.binary(BinaryOp::$op, right.into())
            }
        }
    )*};
}
operators! {
    Add add Add T; Sub sub Sub T; Mul mul Mul T; Div div Div T; Rem rem Rem T;
    BitAnd bitand And T; BitOr bitor Or T; BitXor bitxor Xor T;
    Shl shl Shl u32; Shr shr Shr u32;
}

impl ops::Sub<F32> for f32 {
    type Output = F32;

    fn sub(self, right: F32) -> F32 {
        F32::from(self) - right
    }
}

impl<T: Element> ops::Neg for Term<T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Neg)
    }
}

impl<T: Element> ops::Not for Term<T> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}

/// Comparisons of floats are the fast ones, which say nothing about NaN.
impl<T: Element> Term<T> {
    pub fn unary<R: Element>(self, op: UnaryOp) -> Term<R> {
        term(Op::Unary(op, self.0))
    }

    pub fn binary<B, R: Element>(self, op: BinaryOp, right: Term<B>) -> Term<R> {
        term(Op::Binary(op, self.0, right.0))
    }

    fn compare(self, [on_floats, otherwise]: [BinaryOp; 2], right: Self) -> Bool {
        self.binary(
            if T::TYPE.is_float() {
                on_floats
            } else {
                otherwise
            },
            right,
        )
    }

    pub fn eq(self, right: impl Into<Self>) -> Bool {
        self.compare([BinaryOp::FastEq, BinaryOp::Eq], right.into())
    }

    pub fn lt(self, right: impl Into<Self>) -> Bool {
        self.compare([BinaryOp::FastLt, BinaryOp::Lt], right.into())
    }

    pub fn le(self, right: impl Into<Self>) -> Bool {
        self.compare([BinaryOp::FastLe, BinaryOp::Le], right.into())
    }

    pub fn gt(self, right: impl Into<Self>) -> Bool {
        right.into().lt(self)
    }

    pub fn ge(self, right: impl Into<Self>) -> Bool {
        right.into().le(self)
    }

    pub fn min(self, right: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Min, right.into())
    }

    pub fn max(self, right: impl Into<Self>) -> Self {
        self.binary(BinaryOp::Max, right.into())
    }

    pub fn abs(self) -> Self {
        self.unary(UnaryOp::Abs)
    }

    pub fn bitcast<R: Element>(self) -> Term<R> {
        self.unary(UnaryOp::Bitcast(R::TYPE))
    }

    /// As `as`, but a float must be in the range of an integer that it becomes.
    pub fn cast<R: Element>(self) -> Term<R> {
        let is_unchecked = T::TYPE.is_float() && !R::TYPE.is_float();
        self.unary(if is_unchecked {
            UnaryOp::FastCast(R::TYPE)
        } else {
            UnaryOp::Cast(R::TYPE)
        })
    }
}

impl U32 {
    /// The float with these bits.
    pub fn float(self) -> F32 {
        self.unary(UnaryOp::Bitcast(ElementType::F32))
    }

    pub fn leading_zeros(self) -> Self {
        self.unary(UnaryOp::LeadingZeros)
    }
}

/// The bits of infinity. Any larger magnitude is NaN.
pub const INFINITY: u32 = f32::INFINITY.to_bits();
/// The bits of the least normal float, and the place of the mantissa's leading one.
pub const NORMAL: u32 = f32::MIN_POSITIVE.to_bits();
pub const SIGN: u32 = 1 << 31;

impl F32 {
    pub fn bits(self) -> U32 {
        self.unary(UnaryOp::Bitcast(ElementType::U32))
    }

    /// The bits without the sign, which are ordered as the sizes are.
    pub fn magnitude(self) -> U32 {
        self.bits() & !SIGN
    }

    /// Whether the size is below `limit`. NaN's is not.
    pub fn is_within(self, limit: f32) -> Bool {
        self.magnitude().lt(limit.to_bits())
    }

    pub fn is_nan(self) -> Bool {
        self.unary(UnaryOp::IsNan)
    }

    /// The coefficients start with the constant one.
    pub fn polynomial(self, coefficients: &[f32]) -> Self {
        let terms = coefficients
            .iter()
            .rev()
            .map(|&coefficient| Self::from(coefficient));
        terms
            .reduce(|higher, coefficient| higher * self + coefficient)
            .unwrap_or(self)
    }
}

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {
        #[allow(dead_code, reason = "a definition may use any function")]
        impl F32 {$(
            pub fn $name(self $(, $argument: impl Into<Self>)?) -> Self {
                term(Op::Math(Function::$variant, self.0, None $(.or(Some($argument.into().0)))?))
            }
        )*}
    };
}
tensor_core_macros::with_functions!(functions, host);

impl U64 {
    pub fn low(self) -> U32 {
        self.cast()
    }

    pub fn high(self) -> U32 {
        (self >> 32).cast()
    }

    pub fn of_halves(low: U32, high: U32) -> Self {
        (high.cast::<u64>() << 32) | low.cast::<u64>()
    }

    pub fn leading_zeros(self) -> U32 {
        let of_low = self.low().leading_zeros() + 32;
        self.high()
            .eq(0)
            .select(of_low, self.high().leading_zeros())
    }
}

impl Double {
    /// One of the functions that every target with `f64` has.
    pub fn native(self, function: Function) -> Self {
        term(Op::Math(function, self.0, None))
    }
}

impl Bool {
    pub fn select<T: Element>(self, then: Term<T>, otherwise: impl Into<Term<T>>) -> Term<T> {
        term(Op::Select(self.0, then.0, otherwise.into().0))
    }

    /// Runs what `then` builds only where this holds.
    pub fn then(self, then: impl FnOnce()) {
        emit(Builder::open);
        then();
        emit(|ir| {
            let then = ir.close();
            ir.push(Stmt::If {
                condition: self.0,
                then,
                otherwise: Vec::new(),
            });
        });
    }
}

impl U32 {
    /// Runs what `turn` builds this many times. It is given the counter.
    pub fn times(self, turn: impl FnOnce(Self)) {
        let counter = emit(|ir| ir.fresh(Type::U32));
        emit(Builder::open);
        turn(Self(counter, PhantomData));
        emit(|ir| {
            let body = ir.close();
            let label = ir.label();
            let site = ir.site(
                Location {
                    file: file!(),
                    line: line!(),
                },
                SiteKind::Plain,
            );
            ir.push(Stmt::Loop {
                label,
                site,
                count: Some(Count {
                    counter,
                    trips: self.0,
                }),
                body,
            });
        });
    }
}

#[derive(Clone, Copy)]
pub struct Var<T>(Variable, PhantomData<T>);

impl<T: Element> Var<T> {
    pub fn new(name: &'static str, first: Term<T>) -> Self {
        let variable = Self(
            emit(|ir| ir.variable(name, Type::Scalar(T::TYPE), &[])),
            PhantomData,
        );
        variable.set(first);
        variable
    }

    pub fn get(self) -> Term<T> {
        Term(emit(|ir| ir.get(self.0)), PhantomData)
    }

    pub fn set(self, value: Term<T>) {
        emit(|ir| ir.set(self.0, value.0));
    }
}
