//! Every pair of element types, against a search among the numbers that the target has.

use tensor_core::io::DataType::{self, *};
use tensor_core::io::HostTensor;
use tensor_core::{Error, Result};
use tests::Random;

const TYPES: [DataType; 18] = [
    F64, F32, F16, BF16, F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz, F8E8M0, I64, I32, I16, I8, U64,
    U32, U16, U8, Bool,
];

/// A refusal takes a call of its own, so in a run of them only the ends and some others are tried.
const REFUSAL_STRIDE: usize = 499;

#[derive(Clone, Copy, Debug)]
enum Value {
    Float(f64),
    Int(i128),
}

/// A narrow float, as its specification gives it.
struct Format {
    /// The number of each code without a sign, in order, then the one that would come next.
    ladder: Vec<f64>,
    sign_bit: u64,
    has_infinity: bool,
    has_negative_zero: bool,
}

impl Format {
    fn of(data_type: DataType) -> Option<Self> {
        let (fraction_bits, bias, largest) = match data_type {
            F16 => (10, 15, 0x7bff),
            BF16 => (7, 127, 0x7f7f),
            F8E4M3 => (3, 7, 0x7e),
            F8E5M2 => (2, 15, 0x7b),
            F8E4M3Fnuz => (3, 8, 0x7f),
            F8E5M2Fnuz => (2, 16, 0x7f),
            _ => return None,
        };
        let steps = 1 << fraction_bits;
        let number = |code: i32| match (code / steps, f64::from(code % steps) / f64::from(steps)) {
            (0, fraction) => fraction * 2f64.powi(1 - bias),
            (exponent, fraction) => (1.0 + fraction) * 2f64.powi(exponent - bias),
        };
        Some(Self {
            ladder: (0..=largest + 1).map(number).collect(),
            sign_bit: 1 << (8 * data_type.size() - 1),
            has_infinity: matches!(data_type, F16 | BF16 | F8E5M2),
            has_negative_zero: !matches!(data_type, F8E4M3Fnuz | F8E5M2Fnuz),
        })
    }

    fn value(&self, code: u64) -> f64 {
        let place = (code & !self.sign_bit) as usize;
        let magnitude = match (place + 1).cmp(&self.ladder.len()) {
            _ if code == self.sign_bit && !self.has_negative_zero => f64::NAN,
            std::cmp::Ordering::Less => self.ladder[place],
            std::cmp::Ordering::Equal if self.has_infinity => f64::INFINITY,
            _ => f64::NAN,
        };
        if code < self.sign_bit {
            magnitude
        } else {
            -magnitude
        }
    }

    fn nearest(&self, value: f64) -> Option<f64> {
        if !value.is_finite() {
            return (value.is_nan() || self.has_infinity).then_some(value);
        }
        let below = self.ladder.partition_point(|&rung| rung <= value.abs()) - 1;
        // These numbers have few bits, so an f64 holds the one halfway between two.
        let tie = (self.ladder[below] + self.ladder.get(below + 1)?) / 2.0;
        let place = below + usize::from(value.abs() > tie || value.abs() == tie && below % 2 == 1);
        match place {
            0 if !self.has_negative_zero => Some(0.0),
            _ => (place + 1 < self.ladder.len()).then(|| self.ladder[place].copysign(value)),
        }
    }
}

struct Type {
    name: DataType,
    format: Option<Format>,
}

impl Type {
    fn value(&self, code: u64) -> Value {
        let unused = 64 - 8 * self.name.size();
        match (self.name, &self.format) {
            (_, Some(format)) => Value::Float(format.value(code)),
            (F64, _) => Value::Float(f64::from_bits(code)),
            (F32, _) => Value::Float(f32::from_bits(code as u32).into()),
            (F8E8M0, _) if code == 255 => Value::Float(f64::NAN),
            (F8E8M0, _) => Value::Float(2f64.powi(code as i32 - 127)),
            (I64 | I32 | I16 | I8, _) => Value::Int(((code << unused) as i64 >> unused).into()),
            (Bool, _) => Value::Int((code != 0).into()),
            _ => Value::Int(code.into()),
        }
    }

    /// What `value` must become, or `None` if it must be refused.
    fn expected(&self, value: Value) -> Option<Value> {
        let bits = 8 * self.name.size();
        let range = match self.name {
            I64 | I32 | I16 | I8 => -(1 << (bits - 1))..1 << (bits - 1),
            U64 | U32 | U16 | U8 => 0..1 << bits,
            Bool => 0..2,
            _ => return self.expected_float(value).map(Value::Float),
        };
        let whole = match value {
            Value::Float(value) => (value.floor() == value).then_some(value as i128)?,
            Value::Int(value) => value,
        };
        range.contains(&whole).then_some(Value::Int(whole))
    }

    fn expected_float(&self, value: Value) -> Option<f64> {
        let nearest = |value: f64| match (self.name, &self.format) {
            (_, Some(format)) => format.nearest(value),
            // Rust's own cast rounds once, to even.
            (F32, _) => {
                Some(f64::from(value as f32)).filter(|near| near.is_finite() == value.is_finite())
            }
            (F8E8M0, _) => {
                let is_scale = || value == 2f64.powi((value.log2() as i32).clamp(-127, 127));
                (value.is_nan() || is_scale()).then_some(value)
            }
            _ => Some(value),
        };
        match value {
            Value::Float(value) => nearest(value),
            Value::Int(value) => nearest(value as f64).filter(|&near| near as i128 == value),
        }
    }

    /// All codes of a narrow type. Of a wide one, those at and beside each of `target`'s numbers and
    /// ties and each power of two, and some at random.
    fn samples(&self, target: &Type) -> Vec<u64> {
        let bits = 8 * self.name.size();
        if bits <= 16 {
            return (0..1 << bits).collect();
        }
        let ladder = target
            .format
            .as_ref()
            .map_or(&[][..], |format| &format.ladder);
        let ties = ladder.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
        let powers = (-152..=129).map(|exponent| 2f64.powi(exponent));
        let single_ties = [0, 1, 0x7f_ffff, 0x3f80_0000, 0x3f80_0001, 0x7f7f_ffff].map(|code| {
            let next = f64::from(f32::from_bits(code + 1)).min(2f64.powi(128));
            (f64::from(f32::from_bits(code)) + next) / 2.0
        });
        let others = [0.0, f64::MAX, f64::INFINITY, f64::NAN]
            .into_iter()
            .chain(single_ties);
        let points = ties
            .chain(ladder.iter().copied().step_by(7))
            .chain(powers)
            .chain(others);
        let mut codes =
            Vec::from_iter(
                points
                    .flat_map(|point| [point, -point])
                    .map(|point| match self.name {
                        F64 => point.to_bits(),
                        F32 => (point as f32).to_bits().into(),
                        _ => point as i128 as u64,
                    }),
            );
        codes.sort_unstable();
        codes.dedup();
        let mut random = Random::new(5);
        codes.extend((0..300).map(|_| random.bits()));
        let beside = |code: u64| [code.wrapping_sub(1), code, code.wrapping_add(1)];
        codes
            .into_iter()
            .flat_map(beside)
            .map(|code| code & u64::MAX >> (64 - bits))
            .collect()
    }
}

fn convert(codes: &[u64], from: DataType, to: DataType) -> Result<Vec<u64>> {
    let mut bytes = Vec::new();
    for code in codes {
        bytes.extend_from_slice(&code.to_le_bytes()[..from.size()]);
    }
    let converted = HostTensor::from_bytes("x", from, &[codes.len()], bytes)?.convert(to)?;
    let code = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |code, &byte| code << 8 | u64::from(byte))
    };
    Ok(converted.as_bytes().chunks(to.size()).map(code).collect())
}

fn check(from: &Type, to: &Type) -> Result<()> {
    let pair = format!("{} to {}", from.name, to.name);
    let codes = from.samples(to);
    let expected = Vec::from_iter(codes.iter().map(|&code| to.expected(from.value(code))));
    let mut fitting = Vec::new();
    for (place, &code) in codes.iter().enumerate() {
        let fits = |place: usize| expected.get(place).is_some_and(Option::is_some);
        if fits(place) {
            fitting.push(code);
        } else if place % REFUSAL_STRIDE == 0 || fits(place - 1) || fits(place + 1) {
            let result = convert(&[code], from.name, to.name);
            assert!(
                matches!(result, Err(Error::Conversion { .. })),
                "{pair} of {code:#x}: {result:?}"
            );
        }
    }
    let found = convert(&fitting, from.name, to.name)?;
    assert!(!found.is_empty() && found.len() == fitting.len(), "{pair}");
    for ((code, found), expected) in fitting
        .iter()
        .zip(found)
        .zip(expected.into_iter().flatten())
    {
        let found = to.value(found);
        let is_right = match (found, expected) {
            (Value::Float(a), Value::Float(b)) => {
                a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
            }
            (Value::Int(a), Value::Int(b)) => a == b,
            _ => false,
        };
        assert!(is_right, "{pair} of {code:#x}: {found:?}, not {expected:?}");
    }
    Ok(())
}

#[test]
fn every_pair_of_types_rounds_once_or_refuses() -> Result<()> {
    let types = TYPES.map(|name| Type {
        name,
        format: Format::of(name),
    });
    for from in &types {
        for to in types.iter().filter(|to| to.name != from.name) {
            check(from, to)?;
        }
    }
    Ok(())
}

#[test]
fn a_value_just_beside_a_tie_is_not_taken_for_one() -> Result<()> {
    let value = |code: u64, to: DataType| Format::of(to).unwrap().value(code);
    let single = 0.49316424f32.to_bits().into();
    assert_eq!(value(convert(&[single], F32, BF16)?[0], BF16), 0.494140625);
    let double = 1.1967773426534207f64.to_bits();
    assert_eq!(value(convert(&[double], F64, F16)?[0], F16), 1.1962890625);
    Ok(())
}
