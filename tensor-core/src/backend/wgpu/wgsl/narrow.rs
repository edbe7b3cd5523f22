//! Rewrites accesses to elements smaller than a word as accesses to whole words.
//!
//! A store that doesn't cover its word is two atomics, since a neighbour may own the rest. Native
//! f16 is used where it saves those, and for fragments, which drivers load from no other type.

use super::Dialect;
use crate::element::ElementType;
use crate::ir::{
    Access, AtomicOp, BinaryOp, Block, Builder, Lanes, Op, Program, Space, Stmt, Type, Value, walk,
};
use crate::passes::remove_dead_code;

struct Rewriter {
    builder: Builder,
    /// The element of each memory that becomes words.
    narrow: Vec<Option<ElementType>>,
    replacements: Vec<Value>,
}

pub fn to_words(mut program: Program, dialect: Dialect) -> Program {
    let mut narrow: Vec<_> = program
        .memories
        .iter()
        .map(|memory| Some(memory.element).filter(|element| element.size() < 4))
        .collect();
    walk(&program.body, &mut |stmt| {
        let needs_elements = match stmt {
            Stmt::Store { access, values } if values.len() == 1 && dialect.native_f16 => {
                access.memory
            }
            Stmt::FragmentLoad { access, .. } => access.memory,
            _ => return,
        };
        narrow[needs_elements.index()].take_if(|element| *element == ElementType::F16);
    });
    if program
        .memories
        .iter()
        .all(|memory| memory.element.size() == 4)
    {
        return program;
    }
    for (memory, element) in program.memories.iter_mut().zip(&narrow) {
        if let (Space::Shared { len }, Some(element)) = (&mut memory.space, element) {
            *len = len.div_ceil(element.per_word());
        }
        memory.element = element.map_or(memory.element, |_| ElementType::U32);
    }
    let body = std::mem::take(&mut program.body);
    let mut rewriter = Rewriter {
        replacements: (0..program.values.len() as u32).map(Value).collect(),
        builder: Builder::new(program),
        narrow,
    };
    rewriter.statements(body);
    let mut program = rewriter.builder.finish();
    remove_dead_code(&mut program);
    program
}

impl Rewriter {
    fn statements(&mut self, block: Block) {
        for mut stmt in block {
            stmt.map_operands(|value| *value = self.replacements[value.index()]);
            for inner in stmt.blocks_mut() {
                self.builder.open();
                self.statements(std::mem::take(inner));
                *inner = self.builder.close();
            }
            let narrow = match &stmt {
                Stmt::Load { access, .. } | Stmt::Store { access, .. } => {
                    self.narrow[access.memory.index()]
                }
                _ => None,
            };
            match (stmt, narrow) {
                (Stmt::Let(old), _) => {
                    let mut info = self.builder.program[old].clone();
                    info.op
                        .map_operands(|value| *value = self.replacements[value.index()]);
                    self.replace(old, info.op, info.ty);
                }
                (Stmt::Load { results, access }, Some(element)) => {
                    self.load(element, &results, access)
                }
                (Stmt::Store { access, values }, Some(element)) => {
                    self.store(element, access, &values)
                }
                (Stmt::Store { access, values }, None)
                    if self.builder.program[access.memory].element == ElementType::F16 =>
                {
                    // The conversion to f16 rounds by itself.
                    let values = values
                        .iter()
                        .map(|&value| self.builder.unrounded(value, ElementType::F16))
                        .collect();
                    self.builder.push(Stmt::Store { access, values });
                }
                (other, _) => self.builder.push(other),
            }
        }
    }

    fn replace(&mut self, old: Value, op: Op, ty: Type) {
        let new = self.builder.op(op, ty);
        self.builder.name(new, self.builder.program[old].name);
        self.replacements[old.index()] = new;
    }

    /// For an access to part of a word: the word, and the bit at which the part starts.
    fn split(&mut self, access: Access, parts: u32) -> (Access, Value) {
        let part = self
            .builder
            .with_constant(BinaryOp::Rem, access.index, parts);
        let shift = self.builder.with_constant(BinaryOp::Mul, part, 32 / parts);
        (
            Access {
                index: self
                    .builder
                    .with_constant(BinaryOp::Div, access.index, parts),
                ..access
            },
            shift,
        )
    }

    fn load(&mut self, element: ElementType, lanes: &[Value], access: Access) {
        let per_word = element.per_word() as usize;
        let mut words: Lanes = lanes
            .chunks(per_word)
            .map(|_| self.builder.fresh(Type::U32))
            .collect();
        let (access, shift) = self.split(access, (per_word / lanes.len()).max(1) as u32);
        self.builder.push(Stmt::Load {
            results: words.clone(),
            access,
        });
        words[0] = self.builder.binary(BinaryOp::Shr, words[0], shift);
        for (lane, &old) in lanes.iter().enumerate() {
            self.replace(
                old,
                Op::Unpack(element, words[lane / per_word], (lane % per_word) as u32),
                Type::of(element),
            );
        }
    }

    fn store(&mut self, element: ElementType, access: Access, lanes: &[Value]) {
        let per_word = element.per_word() as usize;
        let words: Lanes = lanes
            .chunks(per_word)
            .map(|word| self.builder.pack(element, word))
            .collect();
        if lanes.len() >= per_word {
            return self.builder.push(Stmt::Store {
                access,
                values: words,
            });
        }
        let parts = (per_word / lanes.len()) as u32;
        let (access, shift) = self.split(access, parts);
        let ones = self.builder.u32((1 << (32 / parts)) - 1);
        let field = self.builder.binary(BinaryOp::Shl, ones, shift);
        // Packing has repeated the lanes across the word.
        for (op, operand) in [
            (BinaryOp::And, self.builder.not(field)),
            (BinaryOp::Or, self.builder.and(words[0], field)),
        ] {
            let result = self.builder.fresh(Type::U32);
            self.builder.push(Stmt::Atomic {
                result,
                op: AtomicOp::Update(op),
                access,
                operand,
                expected: operand,
            });
        }
    }
}
