//! Rewrites accesses to elements smaller than a word as accesses to whole words.
//!
//! A store that doesn't cover its word is two atomics, since a neighbour may own the rest. Native
//! f16 is used where it saves those, and for fragments, which drivers load from no other type.

use super::Dialect;
use crate::element::ElementType;
use crate::ir::{
    Access, Address, AtomicOp, BinaryOp, Builder, Lanes, Op, Program, Space, Stmt, Type, UnaryOp,
    Value, walk,
};
use crate::passes::remove_dead_code;
use crate::passes::rewrite::{Rewriter, rewrite};

pub fn to_words(mut program: Program, dialect: Dialect) -> Program {
    if program
        .memories
        .iter()
        .all(|memory| memory.element.size() >= 4)
    {
        return program;
    }
    let narrow = choose(&program, dialect);
    // A driver that sees a value come back may drop both conversions.
    let mut is_read_back = vec![false; narrow.len()];
    walk(&program.body, &mut |stmt| {
        if let Stmt::Load { access, .. } = stmt {
            is_read_back[access.memory.index()] = true;
        }
    });
    for (memory, element) in program.memories.iter_mut().zip(&narrow) {
        if let (Space::Shared { len }, Some(element)) = (&mut memory.space, element) {
            *len = len.div_ceil(element.per_word());
        }
        memory.element = element.map_or(memory.element, |_| ElementType::U32);
    }
    remove_dead_code(rewrite(program, |rewriter, mut stmt| {
        let element = stmt
            .access()
            .and_then(|access| narrow[access.memory.index()]);
        if let Stmt::Store { access, values } = &mut stmt
            && !is_read_back[access.memory.index()]
        {
            let element = element.unwrap_or(rewriter.ir.program[access.memory].element);
            drop_roundings(&rewriter.ir.program, values, element, dialect);
        }
        match (stmt, element) {
            (Stmt::Load { results, access }, Some(element)) => {
                load(rewriter, element, &results, access)
            }
            (Stmt::Store { access, values }, Some(element)) => {
                store(&mut rewriter.ir, element, access, &values)
            }
            (other, _) => rewriter.keep(other),
        }
    }))
}

/// The element of each memory that becomes words.
fn choose(program: &Program, dialect: Dialect) -> Vec<Option<ElementType>> {
    let elements = program.memories.iter().map(|memory| memory.element);
    let mut narrow =
        Vec::from_iter(elements.map(|element| (element.size() < 4).then_some(element)));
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
    narrow
}

/// Takes the values from before their rounding, where converting to `element` rounds alike.
fn drop_roundings(program: &Program, values: &mut [Value], element: ElementType, dialect: Dialect) {
    for value in values {
        if let Op::Unary(UnaryOp::Narrow(to), wide) = program[*value].op
            && to == element
            && (element == ElementType::BF16 || dialect.rounds_to_nearest)
        {
            *value = wide;
        }
    }
}

/// For an access to part of a word: the word, and the bit at which the part starts.
fn split(ir: &mut Builder, access: Access, parts: u32) -> (Access, Value) {
    let index = access.address.flat();
    let part = ir.with_constant(BinaryOp::Rem, index, parts);
    let shift = ir.with_constant(BinaryOp::Mul, part, 32 / parts);
    let address = Address::Flat(ir.with_constant(BinaryOp::Div, index, parts));
    (Access { address, ..access }, shift)
}

fn load(rewriter: &mut Rewriter, element: ElementType, lanes: &[Value], access: Access) {
    let ir = &mut rewriter.ir;
    let per_word = element.per_word() as usize;
    let mut words: Lanes = lanes
        .chunks(per_word)
        .map(|_| ir.fresh(Type::U32))
        .collect();
    let (access, shift) = split(ir, access, (per_word / lanes.len()).max(1) as u32);
    ir.push(Stmt::Load {
        results: words.clone(),
        access,
    });
    words[0] = ir.binary(BinaryOp::Shr, words[0], shift);
    for (lane, &old) in lanes.iter().enumerate() {
        let unpack = Op::Unpack(element, words[lane / per_word], (lane % per_word) as u32);
        let new = rewriter.ir.op(unpack, Type::register(element));
        rewriter.replace(old, new);
    }
}

fn store(ir: &mut Builder, element: ElementType, access: Access, lanes: &[Value]) {
    let per_word = element.per_word() as usize;
    let words: Lanes = lanes
        .chunks(per_word)
        .map(|word| ir.pack(element, word))
        .collect();
    if lanes.len() >= per_word {
        return ir.push(Stmt::Store {
            access,
            values: words,
        });
    }
    let parts = (per_word / lanes.len()) as u32;
    let (access, shift) = split(ir, access, parts);
    let ones = ir.u32((1 << (32 / parts)) - 1);
    let field = ir.binary(BinaryOp::Shl, ones, shift);
    // Packing has repeated the lanes across the word.
    for (op, operand) in [
        (BinaryOp::And, ir.not(field)),
        (BinaryOp::Or, ir.and(words[0], field)),
    ] {
        let result = ir.fresh(Type::U32);
        ir.push(Stmt::Atomic {
            result,
            op: AtomicOp::Update(op),
            access: access.clone(),
            operand,
            expected: operand,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{buffer, count, flat, kernel, param};

    /// Stores a float as `lanes` of f16.
    fn stored(lanes: usize, dialect: Dialect) -> Program {
        let mut ir = kernel();
        let memory = buffer(&mut ir, "y", ElementType::F16, Space::Each);
        let x = param(&mut ir, "x", Type::F32);
        let rounded = ir.unary(UnaryOp::Narrow(ElementType::F16), x);
        let index = param(&mut ir, "i", Type::U32);
        let access = flat(&mut ir, memory, index);
        ir.push(Stmt::Store {
            access,
            values: smallvec::smallvec![rounded; lanes],
        });
        to_words(ir.finish(), dialect)
    }

    #[test]
    fn our_own_rounding_stays_unless_the_device_is_known_to_round_alike() {
        for (lanes, native_f16) in [(1, true), (1, false), (2, false)] {
            for rounds_to_nearest in [false, true] {
                let program = stored(
                    lanes,
                    Dialect {
                        native_f16,
                        rounds_to_nearest,
                        ..Dialect::default()
                    },
                );
                assert_eq!(
                    program.to_string().contains("narrow.f16"),
                    !rounds_to_nearest,
                    "{program}"
                );
            }
        }
    }

    #[test]
    fn only_a_part_of_a_word_takes_atomics() {
        let atomics = |lanes| {
            count(&stored(lanes, Dialect::default()), |stmt| {
                matches!(stmt, Stmt::Atomic { .. })
            })
        };
        assert_eq!([atomics(1), atomics(2)], [2, 0]);
    }
}
