//! The definitions, run on a model of a GPU whose own division and roots are a little off.

use super::{Defined, Routine, definition};
use crate::ir::{BinaryOp, Block, Function, Op, Parts, Stmt, Type, Value, Verified, eval};

struct Machine<'a> {
    routine: &'a Routine,
    operands: [f32; 2],
    /// In units of the last place.
    error: i32,
    values: Vec<u32>,
    variables: Vec<u32>,
}

impl Machine<'_> {
    fn read(&self, value: Value) -> u32 {
        match self.routine.program[value].op {
            Op::Const(bits) => bits,
            Op::Param(place) => self.operands[place as usize].to_bits(),
            _ => self.values[value.index()],
        }
    }

    fn run(&mut self, block: &Block) {
        let program = &self.routine.program;
        for stmt in block {
            match *stmt {
                Stmt::Let(value) => {
                    let info = &program[value];
                    let known = |operand| Some(Parts::from_iter([self.read(operand).into()]));
                    let bits = eval::lanes(program, info.op, info.ty, known).unwrap()[0] as u32;
                    let is_off =
                        matches!(info.op, Op::Math(Function::FastRecip | Function::Rsqrt, ..));
                    self.values[value.index()] =
                        bits.wrapping_add_signed(if is_off { self.error } else { 0 });
                }
                Stmt::Get { result, ref item } => {
                    self.values[result.index()] = self.variables[item.variable.index()]
                }
                Stmt::Set { ref item, value } => {
                    self.variables[item.variable.index()] = self.read(value)
                }
                Stmt::If {
                    condition,
                    ref then,
                    ref otherwise,
                } => self.run(if self.read(condition) == 1 {
                    then
                } else {
                    otherwise
                }),
                Stmt::Loop {
                    count: Some(count),
                    ref body,
                    ..
                } => {
                    for turn in 0..self.read(count.trips) {
                        self.values[count.counter.index()] = turn;
                        self.run(body);
                    }
                }
                _ => panic!("a routine is pure, but has {stmt:?}"),
            }
        }
    }
}

fn call(routine: &Routine, operands: [f32; 2], error: i32) -> f32 {
    let values = vec![0; routine.program.values.len()];
    let mut machine = Machine {
        routine,
        operands,
        error,
        values,
        variables: vec![0; routine.program.variables.len()],
    };
    machine.run(&routine.program.body);
    f32::from_bits(machine.read(routine.result))
}

/// Every pair of some edge cases, and then pairs of random bits.
fn pairs(random: usize) -> impl Iterator<Item = [f32; 2]> {
    let least = f32::from_bits(1);
    let edges = [
        0.0,
        least,
        3.0 * least,
        f32::MIN_POSITIVE,
        1f32.next_down(),
        1.0,
        2.0,
        7.0,
        21.0,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let edges = edges.into_iter().flat_map(|edge| [edge, -edge]);
    let states = std::iter::successors(Some(1u64), |state| {
        Some(state.wrapping_mul(6364136223846793005).wrapping_add(1))
    });
    let random = states
        .take(random)
        .map(|state| [(state >> 32) as u32, (state >> 9) as u32].map(f32::from_bits));
    edges
        .clone()
        .flat_map(move |x| edges.clone().map(move |y| [x, y]))
        .chain(random)
}

#[test]
fn division_and_square_roots_are_exact_however_the_guess_errs() {
    let divide = definition(Defined::Binary(BinaryOp::Div, Type::F32)).unwrap();
    let sqrt = definition(Defined::Function(Function::Sqrt)).unwrap();
    for (number, [x, y]) in (0..).zip(pairs(20_000)) {
        let error = number % 9 - 4;
        for (routine, expected) in [(&divide, x / y), (&sqrt, x.sqrt())] {
            let found = call(routine, [x, y], error);
            let is_same =
                found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
            assert!(
                is_same,
                "{} of {x:e} and {y:e} is {found:e}, not {expected:e}",
                routine.program.name
            );
        }
    }
}

#[test]
fn every_function_is_valid_and_near_the_hosts() {
    for &function in Function::ALL {
        let Some(routine) = definition(Defined::Function(function)) else {
            continue;
        };
        Verified::new(routine.program.clone()).unwrap();
        assert_eq!(
            routine.program.params.len(),
            1 + usize::from(function.is_binary())
        );
        for [x, y] in pairs(300).filter(|pair| !pair.iter().any(|operand| operand.is_subnormal())) {
            // It promises nothing for other operands, and its error may carry the greatest float to infinity.
            if function == Function::FastPowf && !(x > 0.0 && x < f32::MAX && y.is_finite()) {
                continue;
            }
            let mut expected = [0];
            function.apply(&mut expected, &[x.to_bits()], &[y.to_bits()]);
            let expected = f32::from_bits(expected[0]);
            let found = call(&routine, [x, y], 0);
            let is_near = (found - expected).abs() <= 5e-5 * expected.abs() + f32::MIN_POSITIVE;
            let is_right = is_near || found == expected || found.is_nan() && expected.is_nan();
            assert!(
                is_right,
                "{function:?} of {x:e} and {y:e} is {found:e}, not {expected:e}"
            );
        }
    }
}
