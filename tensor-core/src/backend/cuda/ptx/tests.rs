//! What the writer chooses. `.ci/assemble` checks that its output is PTX, and the behaviour tests
//! what that does.

use super::*;
use crate::element::ElementType;
use crate::ir::testing::{buffer, flat, kernel, output, param};
use crate::ir::{BinaryOp, Builder, Builtin, Lanes, Space, Stmt, SubgroupOp};

const AMPERE: Dialect = Dialect {
    generation: Generation::Ampere,
    version: (7, 0),
    scalar_tensors: false,
    settled: None,
};

fn written(ir: Builder, dialect: Dialect) -> String {
    let program = passes::verified(ir.finish()).unwrap();
    write(&program, dialect).unwrap().source
}

/// Loads eight elements, and stores those at `order`.
fn copy(element: ElementType, order: [usize; 8], dialect: Dialect) -> String {
    let mut ir = kernel();
    let [from, to] = [Space::Input, Space::Each].map(|space| buffer(&mut ir, "x", element, space));
    let index = param(&mut ir, "i", Type::U32);
    let results = Lanes::from_iter((0..8).map(|_| ir.fresh(Type::register(element))));
    let values = order.into_iter().map(|lane| results[lane]).collect();
    let access = flat(&mut ir, from, index);
    ir.push(Stmt::Load { results, access });
    let access = flat(&mut ir, to, index);
    ir.push(Stmt::Store { access, values });
    written(ir, dialect)
}

#[test]
fn a_line_moves_in_vectors_unless_a_tensor_is_misaligned() {
    let stores = |element, dialect| {
        let source = copy(element, [0, 1, 2, 3, 4, 5, 6, 7], dialect);
        let instructions = source.split_whitespace();
        Vec::from_iter(instructions.filter_map(|word| word.strip_prefix("st.global."))).join(" ")
    };
    assert_eq!(stores(ElementType::F32, AMPERE), "v4.b32 v4.b32");
    assert_eq!(stores(ElementType::F16, AMPERE), "v4.b32");
    assert_eq!(stores(ElementType::U8, AMPERE), "v2.b32");
    let misaligned = Dialect {
        scalar_tensors: true,
        ..AMPERE
    };
    assert_eq!(stores(ElementType::F16, misaligned), ["b16"; 8].join(" "));
}

#[test]
fn a_copy_of_narrow_floats_only_moves_bytes() {
    let source = copy(ElementType::F16, [0, 1, 3, 2, 5, 7, 6, 7], AMPERE);
    let selectors = source.lines().filter(|line| line.contains("prmt"));
    let selectors = selectors.filter_map(|line| line.rsplit(' ').next());
    assert!(selectors.eq([0x1032, 0x7632].map(|selector| format!("{selector};"))));
    assert!(!source.contains("cvt.rn"), "{source}");
}

#[test]
fn lanes_are_tracked_only_where_part_of_a_warp_may_exchange() {
    let votes = |guard| {
        let mut ir = kernel();
        let id = ir.builtin(guard);
        let is_first = ir.with_constant(BinaryOp::Eq, id, 0);
        ir.when(is_first, |ir| {
            let result = ir.fresh(Type::U32);
            ir.push(Stmt::Subgroup {
                result,
                op: SubgroupOp::Reduce(BinaryOp::Add),
                value: id,
                lane: id,
            });
            output(ir, result);
        });
        written(ir, AMPERE).matches("vote.sync").count()
    };
    assert_eq!(votes(Builtin::SubgroupId { below: 2 }), 0);
    assert_eq!(votes(Builtin::LocalId), 1);
}

#[test]
fn only_what_no_launch_of_a_chain_writes_is_read_before_the_wait() {
    let order = |settled: Option<[bool; 3]>| {
        let mut ir = kernel();
        let spaces = [Space::Input, Space::Input, Space::Each];
        let [first, second, to] = spaces.map(|space| buffer(&mut ir, "x", ElementType::U32, space));
        let index = param(&mut ir, "i", Type::U32);
        let is_first = ir.with_constant(BinaryOp::Eq, index, 0);
        ir.when(is_first, |ir| {
            let values = [first, second].map(|from| {
                let (result, access) = (ir.fresh(Type::U32), flat(ir, from, index));
                let results = Lanes::from_iter([result]);
                ir.push(Stmt::Load { results, access });
                result
            });
            let (values, access) = (Lanes::from_iter(values), flat(ir, to, index));
            ir.push(Stmt::Store { access, values });
        });
        let dialect = Dialect {
            generation: Generation::Hopper,
            settled: settled.map(|tensors| Settled::new(tensors.into_iter())),
            ..AMPERE
        };
        let marks = [
            ("ld.global", 'L'),
            ("st.global", 'S'),
            ("control.wait", 'W'),
        ];
        let mark = |line: &str| {
            marks
                .iter()
                .find(|mark| line.contains(mark.0))
                .map(|mark| mark.1)
        };
        String::from_iter(written(ir, dialect).lines().filter_map(mark))
    };
    assert_eq!(order(None), "WLLS");
    assert_eq!(order(Some([true, false, false])), "LWLSW");
    assert_eq!(order(Some([false, true, false])), "WLLSW");
    assert_eq!(order(Some([true, true, false])), "LLWSW");
}

#[test]
fn a_mask_and_an_or_of_constants_are_one_instruction() {
    let mut ir = kernel();
    let word = param(&mut ir, "word", Type::U32);
    let masked = ir.with_constant(BinaryOp::And, word, 240);
    let joined = ir.with_constant(BinaryOp::Or, masked, 4096);
    output(&mut ir, joined);
    let source = written(ir, AMPERE);
    // The table of `a & b | c`.
    let table = 0xf0 & 0xcc | 0xaa;
    assert!(
        source.contains(&format!(", 240, 4096, {table};")),
        "{source}"
    );
}
