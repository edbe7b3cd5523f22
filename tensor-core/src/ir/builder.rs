//! Appends statements to a program, folding constants and sharing repeated values.

use rustc_hash::FxHashMap;

use super::{
    Access, BinaryOp, Block, Label, Memory, MemoryInfo, Op, Program, Site, SiteInfo, SiteKind,
    Space, Stmt, Type, UnaryOp, Value, ValueInfo, Variable, VariableInfo,
};
use crate::error::Location;

#[derive(Default)]
struct OpenBlock {
    stmts: Block,
    /// The keys of `available` that go out of scope with this block.
    defined: Vec<(Op, Type)>,
    diverged: bool,
}

pub struct Builder {
    pub program: Program,
    current: OpenBlock,
    outer: Vec<OpenBlock>,
    available: FxHashMap<(Op, Type), Value>,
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
        }
    }

    pub fn finish(mut self) -> Program {
        self.program.body = self.current.stmts;
        self.program
    }

    /// Appends `stmt`, unless control can't reach it.
    pub fn push(&mut self, mut stmt: Stmt) {
        match &mut stmt {
            Stmt::Load {
                results: lanes,
                access,
            }
            | Stmt::Store {
                access,
                values: lanes,
            } => {
                self.disarm_impossible(access, lanes.len());
            }
            Stmt::Atomic { access, .. } => self.disarm_impossible(access, 1),
            Stmt::Get {
                variable, index, ..
            }
            | Stmt::Set {
                variable, index, ..
            } => {
                self.zero_impossible(index, self.program[*variable].len);
            }
            Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                self.zero_impossible(&mut access.offset, self.capacity(access.memory));
            }
            _ => {}
        }
        if !self.current.diverged {
            self.current.diverged = stmt.diverges();
            self.current.stmts.push(stmt);
        }
    }

    fn capacity(&self, memory: Memory) -> u32 {
        if let Space::Shared { len } = self.program[memory].space {
            len
        } else {
            u32::MAX
        }
    }

    /// Shader compilers refuse a constant index that no array could have, even under a guard.
    fn disarm_impossible(&mut self, access: &mut Access, lanes: usize) {
        let end = self
            .program
            .constant(access.index)
            .map(|index| (u64::from(index) + 1) * lanes as u64);
        if end.is_some_and(|end| end > u64::from(self.capacity(access.memory))) {
            (access.index, access.guard) = (self.u32(0), self.bool(false));
        }
    }

    /// The same for an access that has no guard, whose index is in range whenever it runs.
    fn zero_impossible(&mut self, index: &mut Value, len: u32) {
        if self
            .program
            .constant(*index)
            .is_some_and(|index| index >= len)
        {
            *index = self.u32(0);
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
        for key in &closed.defined {
            self.available.remove(key);
        }
        closed.stmts
    }

    /// Closes the open block and runs its statements in the enclosing one.
    pub fn close_inline(&mut self) {
        let closed = std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
        self.current.defined.extend(closed.defined);
        closed.stmts.into_iter().for_each(|stmt| self.push(stmt));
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
                self.open();
                then(self);
                let then = self.close();
                self.push(Stmt::If {
                    condition,
                    then,
                    otherwise: Block::new(),
                });
            }
        }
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

    pub fn variable(&mut self, name: &'static str, ty: Type, len: u32) -> Variable {
        self.program.variables.push(VariableInfo { ty, len, name });
        Variable(self.program.variables.len() as u32 - 1)
    }

    /// Names `value` for the shader's reader, unless it has a name.
    pub fn name(&mut self, value: Value, name: Option<&'static str>) {
        let slot = &mut self.program.values[value.index()].name;
        *slot = slot.or(name);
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
            self.current.defined.push((op, ty));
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

    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Type::U32, value)
    }

    pub fn f32(&mut self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.op(Op::Unary(op, a), op.result(self.ty(a)))
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.unary(UnaryOp::Not, a)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op, a, b), op.result(self.ty(a)))
    }

    /// `a op bits`, with the constant in the type that `op` takes.
    pub fn with_constant(&mut self, op: BinaryOp, a: Value, bits: u32) -> Value {
        let ty = if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            Type::U32
        } else {
            self.ty(a)
        };
        let b = self.constant(ty, bits);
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

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(Op::Select(condition, then, otherwise), self.ty(then))
    }

    /// `value` where `condition` holds, else zero.
    pub fn or_zero(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.constant(self.ty(value), 0);
        self.select(condition, value, zero)
    }

    pub fn get(&mut self, variable: Variable, index: Value) -> Value {
        let result = self.fresh(self.program[variable].ty);
        self.push(Stmt::Get {
            result,
            variable,
            index,
        });
        result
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
}
