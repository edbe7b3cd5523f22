//! Appends statements to a program, folding constants and sharing repeated values.

use rustc_hash::FxHashMap;

use super::{
    Access, Address, BinaryOp, Block, Builtin, Count, Function, Item, Label, Memory, MemoryInfo,
    Op, Program, Site, SiteInfo, SiteKind, Stmt, Type, UnaryOp, Value, ValueInfo, Variable,
    VariableInfo,
};
use crate::element::ElementType;
use crate::error::Location;

#[derive(Default)]
struct OpenBlock {
    stmts: Block,
    /// The values of `available` that go out of scope with this block.
    defined: Vec<Value>,
    diverged: bool,
}

pub struct Builder {
    pub program: Program,
    current: OpenBlock,
    outer: Vec<OpenBlock>,
    available: FxHashMap<(Op, Type), Value>,
    pushed: usize,
}

impl Builder {
    /// Starts a new body for `program`, keeping its arenas.
    pub fn new(program: Program) -> Self {
        let leaves = (0..)
            .zip(&program.values)
            .filter(|(_, info)| info.op.is_leaf());
        let available = leaves
            .map(|(index, info)| ((info.op, info.ty), Value(index)))
            .collect();
        Self {
            program,
            current: OpenBlock::default(),
            outer: Vec::new(),
            available,
            pushed: 0,
        }
    }

    pub fn finish(mut self) -> Program {
        self.program.body = self.current.stmts;
        self.program
    }

    /// Appends `stmt`, unless control can't reach it.
    pub fn push(&mut self, mut stmt: Stmt) {
        self.disarm_impossible(&mut stmt);
        self.pushed += 1;
        if !self.current.diverged {
            self.current.diverged = stmt.diverges();
            self.current.stmts.push(stmt);
        }
    }

    /// How many statements have been appended, at any depth.
    pub fn size(&self) -> usize {
        self.pushed
    }

    /// Shader compilers refuse a constant index that no array could have, even where it never runs.
    fn disarm_impossible(&mut self, stmt: &mut Stmt) {
        let width = u64::from(stmt.width(&self.program));
        let capacity = |memory: Memory| self.program[memory].shared_len().unwrap_or(u32::MAX);
        let (index, len, guard) = match stmt {
            Stmt::Load { access, .. }
            | Stmt::Store { access, .. }
            | Stmt::Atomic { access, .. } => {
                let Access {
                    memory,
                    address: Address::Flat(index),
                    guard,
                    ..
                } = access
                else {
                    return;
                };
                (index, capacity(*memory), Some(guard))
            }
            Stmt::Get { item, .. } | Stmt::Set { item, .. } => {
                let Address::Flat(index) = &mut item.address else {
                    return;
                };
                (index, self.program[item.variable].len(), None)
            }
            Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                (&mut access.offset, capacity(access.memory), None)
            }
            _ => return,
        };
        let end = self
            .program
            .constant(*index)
            .map(|index| (u64::from(index) + 1) * width);
        if end.is_some_and(|end| end > u64::from(len)) {
            *index = self.u32(0);
            guard
                .into_iter()
                .for_each(|guard| *guard = self.bool(false));
        }
    }

    /// Whether control can't reach the end of the open block.
    pub fn diverged(&self) -> bool {
        self.current.diverged
    }

    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.current));
    }

    pub fn close(&mut self) -> Block {
        let closed = std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
        for value in closed.defined {
            let info = &self.program[value];
            self.available.remove(&(info.op, info.ty));
        }
        closed.stmts
    }

    /// Closes the open block and runs its statements in the enclosing one.
    pub fn close_inline(&mut self) {
        let closed = std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
        self.current.defined.extend(closed.defined);
        if !self.current.diverged {
            self.current.diverged = closed.diverged;
            self.current.stmts.extend(closed.stmts);
        }
    }

    /// The block that `build` makes.
    pub fn block(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        self.open();
        build(self);
        self.close()
    }

    /// The statements of the open block.
    pub fn statements(&self) -> &[Stmt] {
        &self.current.stmts
    }

    /// How many blocks are open.
    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    /// Runs what `then` builds only where `condition` holds.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        match self.program.constant(condition) {
            Some(0) => {}
            Some(_) => then(self),
            None => {
                let then = self.block(then);
                self.push(Stmt::If {
                    condition,
                    then,
                    otherwise: Block::new(),
                });
            }
        }
    }

    /// Runs what `turn` builds `trips` times. It is given the counter.
    pub fn repeat(&mut self, trips: Value, site: Site, turn: impl FnOnce(&mut Self, Value)) {
        let counter = self.fresh(Type::U32);
        let body = self.block(|this| turn(this, counter));
        let label = self.label();
        self.push(Stmt::Loop {
            label,
            site,
            count: Some(Count { counter, trips }),
            body,
        });
    }

    pub fn label(&mut self) -> Label {
        self.program.labels += 1;
        Label(self.program.labels)
    }

    pub fn site(&mut self, location: Location, kind: SiteKind) -> Site {
        self.program.sites.push(SiteInfo { location, kind });
        Site(self.program.sites.len() as u32 - 1)
    }

    pub fn memory(&mut self, info: MemoryInfo) -> Memory {
        self.program.memories.push(info);
        Memory(self.program.memories.len() as u32 - 1)
    }

    pub fn variable(&mut self, name: &'static str, ty: Type, dims: &[u32]) -> Variable {
        self.program.variables.push(VariableInfo {
            ty,
            dims: dims.to_vec(),
            name,
        });
        Variable(self.program.variables.len() as u32 - 1)
    }

    /// Names `value` for the reader, unless it has a name or is shared by the whole program.
    pub fn name(&mut self, value: Value, name: Option<&'static str>) {
        let info = &mut self.program.values[value.index()];
        if !info.op.is_leaf() {
            info.name = info.name.or(name);
        }
    }

    /// A value for a statement to define.
    pub fn fresh(&mut self, ty: Type) -> Value {
        self.allocate(Op::Produced, ty)
    }

    fn allocate(&mut self, op: Op, ty: Type) -> Value {
        self.program.values.push(ValueInfo { ty, op, name: None });
        Value(self.program.values.len() as u32 - 1)
    }

    /// The value of `op`, computed here if no earlier value will do.
    pub fn op(&mut self, op: Op, ty: Type) -> Value {
        if let Some(value) = self
            .fold(op, ty)
            .or_else(|| self.available.get(&(op, ty)).copied())
        {
            return value;
        }
        let value = self.allocate(op, ty);
        self.available.insert((op, ty), value);
        if !op.is_leaf() {
            self.current.defined.push(value);
            self.push(Stmt::Let(value));
        }
        value
    }

    pub fn ty(&self, value: Value) -> Type {
        self.program[value].ty
    }

    pub fn constant(&mut self, ty: Type, bits: u32) -> Value {
        self.op(Op::Const(bits), ty)
    }

    /// A constant with these bits in its register.
    pub fn of_bits(&mut self, ty: Type, bits: u64) -> Value {
        self.op(Op::constant(bits), ty)
    }

    /// An integer that is in the range of `ty`, or that wraps into it if `ty` is a register's.
    pub fn integer(&mut self, ty: Type, value: i128) -> Value {
        if ty.is_long() {
            self.of_bits(ty, value as u64)
        } else {
            self.constant(ty, value as u32)
        }
    }

    /// The float of type `ty` that is nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let double = self.of_bits(ty.with_element(ElementType::F64), value.to_bits());
        self.cast(double, ty.element())
    }

    /// The low and the high word of a 64-bit number.
    pub fn halves(&mut self, value: Value) -> [Value; 2] {
        let bits = self.unary(UnaryOp::Bitcast(ElementType::U64), value);
        let high = self.with_constant(BinaryOp::Shr, bits, 32);
        [bits, high].map(|half| self.cast(half, ElementType::U32))
    }

    /// The 64-bit number with this low and this high word.
    pub fn of_halves(&mut self, element: ElementType, halves: [Value; 2]) -> Value {
        let [low, high] = halves.map(|half| self.cast(half, ElementType::U64));
        let high = self.with_constant(BinaryOp::Shl, high, 32);
        let bits = self.binary(BinaryOp::Or, high, low);
        self.unary(UnaryOp::Bitcast(element), bits)
    }

    /// A constant of `value`'s type.
    pub fn like(&mut self, value: Value, bits: u32) -> Value {
        self.constant(self.ty(value), bits)
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Type::U32, value)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::BOOL, value.into())
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.op(Op::Builtin(builtin), Type::U32)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.op(Op::Unary(op, a), op.result(self.ty(a)))
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.unary(UnaryOp::Not, a)
    }

    /// `a as element`. Any number but zero is a true `bool`.
    pub fn cast(&mut self, a: Value, element: ElementType) -> Value {
        if element == ElementType::Bool && self.ty(a).element() != element {
            let is_zero = self.with_constant(BinaryOp::Eq, a, 0);
            return self.not(is_zero);
        }
        self.unary(UnaryOp::Cast(element), a)
    }

    /// `a` in its register type.
    pub fn widen(&mut self, a: Value) -> Value {
        self.cast(a, self.ty(a).widened().element())
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op, a, b), op.result(self.ty(a)))
    }

    /// `a op bits`, with the constant in the type that `op` takes.
    pub fn with_constant(&mut self, op: BinaryOp, a: Value, bits: u32) -> Value {
        let b = self.constant(op.right(self.ty(a)), bits);
        self.binary(op, a, b)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(BinaryOp::And, a, b)
    }

    /// `a * factor + b`, on integers.
    pub fn scaled_add(&mut self, a: Value, factor: u32, b: Value) -> Value {
        let scaled = self.with_constant(BinaryOp::Mul, a, factor);
        self.binary(BinaryOp::Add, scaled, b)
    }

    pub fn math(&mut self, function: Function, a: Value, b: Option<Value>) -> Value {
        self.op(Op::Math(function, a, b), self.ty(a))
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(Op::Select(condition, then, otherwise), self.ty(then))
    }

    /// `value` where `condition` holds, else zero.
    pub fn or_zero(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.like(value, 0);
        self.select(condition, value, zero)
    }

    pub fn join(&mut self, lanes: &[Value]) -> Value {
        let ty = Type::Line(self.ty(lanes[0]).element(), lanes.len() as u8);
        self.op(Op::Join(lanes.iter().copied().collect()), ty)
    }

    /// The lanes of a line, or a scalar by itself.
    pub fn split(&mut self, value: Value) -> Vec<Value> {
        let Type::Line(element, lanes) = self.ty(value) else {
            return vec![value];
        };
        (0..lanes.into())
            .map(|lane| self.op(Op::Extract(value, lane), Type::Scalar(element)))
            .collect()
    }

    /// Combines the lanes of a line. A scalar stays as it is.
    pub fn reduce(&mut self, op: BinaryOp, value: Value) -> Value {
        let Type::Line(element, _) = self.ty(value) else {
            return value;
        };
        self.op(Op::Reduce(op, value), Type::Scalar(element))
    }

    /// One word of narrow elements. Too few are repeated.
    pub fn pack(&mut self, element: ElementType, parts: &[Value]) -> Value {
        let parts = parts
            .iter()
            .copied()
            .cycle()
            .take(element.per_word() as usize);
        self.op(Op::Pack(element, parts.collect()), Type::U32)
    }

    /// The item at a flat index that is in range.
    pub fn item(&mut self, variable: Variable, index: Value) -> Item {
        Item {
            variable,
            address: Address::Flat(index),
            guard: self.bool(true),
        }
    }

    pub fn get_item(&mut self, item: Item) -> Value {
        let result = self.fresh(self.program[item.variable].ty);
        self.push(Stmt::Get { result, item });
        result
    }

    /// Reads a variable that is not an array.
    pub fn get(&mut self, variable: Variable) -> Value {
        let zero = self.u32(0);
        let item = self.item(variable, zero);
        self.get_item(item)
    }

    /// Assigns a variable that is not an array.
    pub fn set(&mut self, variable: Variable, value: Value) {
        let zero = self.u32(0);
        let item = self.item(variable, zero);
        self.push(Stmt::Set { item, value });
    }

    /// Reports a fault at `site` unless `ok`.
    pub fn check(&mut self, ok: Value, index: Value, bound: Value, site: Site) {
        if self.program.constant(ok) != Some(1) {
            self.push(Stmt::Check {
                ok,
                index,
                bound,
                site,
            });
        }
    }

    /// Tells the bounds prover of a fact. `passes::optimize` lists them all.
    pub fn assume(&mut self, fact: Value) {
        if self.program.constant(fact).is_none() {
            self.push(Stmt::Assume(fact));
        }
    }
}
