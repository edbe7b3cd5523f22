//! Random expressions. Each is bracketed, so that it can stand anywhere.

use super::writer::{Kind, Type, Writer};

/// In a template, `S` is an operand of the result's type, `I`, `U`, `F` and `B` are operands of
/// those types, `D` is a divisor, and `T` is a float so small and round that arithmetic is exact.
const INTEGER: &[&str] = &[
    "(S + S)",
    "(S + S)",
    "(S - S)",
    "(S - S)",
    "(S * S)",
    "(S / D)",
    "(S % D)",
    "(S & S)",
    "(S | S)",
    "(S ^ S)",
    "(S << U)",
    "(S >> I)",
    "(!S)",
    "S.min(S)",
    "S.max(S)",
    "S.saturating_add(S)",
    "S.saturating_sub(S)",
    "S.rotate_left(U)",
    "S.reverse_bits()",
    "S.wrapping_neg()",
    "S.pow(U % 5u32)",
    "(F as #)",
    "(B as #)",
    "(I as i8 as #)",
    "(U as u8 as #)",
    "(F as i8 as #)",
    "S.clamp(2#, 9#)",
    "S.div_euclid(3#)",
    "S.rem_euclid(5#)",
];
const SIGNED: &[&str] = &[
    "(-S)",
    "S.abs()",
    "S.signum()",
    "(U as i32)",
    "(U as i32)",
    "S.div_euclid(-4i32)",
];
const UNSIGNED: &[&str] = &[
    "(I as u32)",
    "(I as u32)",
    "I.unsigned_abs()",
    "I.abs_diff(I)",
    "S.count_ones()",
    "I.leading_zeros()",
    "S.trailing_zeros()",
    "S.div_ceil(4u32)",
    "x.get_or(U as usize, S)",
];
const FLOAT: &[&str] = &[
    "(T + T)",
    "(T * T - T)",
    "(T % 2.5f32)",
    "(-S)",
    "S.abs()",
    "S.min(S)",
    "S.max(S)",
    "S.floor()",
    "S.ceil()",
    "S.round()",
    "S.trunc()",
    "S.clamp(-3f32, 2.5f32)",
    "(I as f32)",
    "(U as f32)",
];
const BOOLEAN: &[&str] = &[
    "(I < I)",
    "(I >= I)",
    "(I == I)",
    "(U < U)",
    "(U <= U)",
    "(U > U)",
    "(U != U)",
    "(F < F)",
    "(F >= F)",
    "(F != F)",
    "(S && S)",
    "(S || S)",
    "(S ^ S)",
    "(!S)",
    "F.is_nan()",
    "matches!(I, -3..=2 | 7)",
];
const CHOICES: &[&str] = &[
    "(if B { S } else { S })",
    "(match U % 4u32 { 0 => S, 1 | 2 if B => S, _ => S })",
];

impl Writer {
    pub fn any_type(&mut self) -> Type {
        self.random.pick(&[
            Type::I32,
            Type::I32,
            Type::U32,
            Type::U32,
            Type::U32,
            Type::F32,
            Type::Bool,
        ])
    }

    pub fn expression(&mut self, ty: Type, depth: usize) -> String {
        if depth == 0 || ty != Type::Bool && self.one_in(4) {
            return self.leaf(ty);
        }
        let templates = match (ty, self.random.below(15)) {
            (_, 0) => CHOICES,
            (_, 12..) => return self.library_expression(ty, depth.min(2)),
            (Type::U32, 1 | 2) => return self.call(depth),
            (Type::U32, 3..6) => UNSIGNED,
            (Type::I32, 1..4) => SIGNED,
            (Type::I32 | Type::U32, _) => INTEGER,
            (Type::F32, _) => FLOAT,
            (Type::Bool, _) => BOOLEAN,
        };
        let template = self.random.pick(templates);
        let fill = |symbol| match symbol {
            'S' => self.expression(ty, depth - 1),
            'I' => self.expression(Type::I32, depth - 1),
            'U' => self.expression(Type::U32, depth - 1),
            'F' => self.expression(Type::F32, depth - 1),
            'B' => self.expression(Type::Bool, 1.min(depth - 1)),
            'T' => format!("(({} % 40i32) as f32 * 0.25f32)", self.leaf(Type::I32)),
            'D' if self.one_in(2) => {
                self.variable(|v| v.kind == Kind::Scalar(ty))
                    .expect("a parameter")
                    .name
            }
            'D' => format!("{}{}", self.random.pick(&[1, 2, 3, 4, 7, 768]), ty.name()),
            '#' => ty.name().into(),
            other => other.into(),
        };
        template.chars().map(fill).collect()
    }

    /// A call that changes a variable, which shows the order of evaluation.
    fn call(&mut self, depth: usize) -> String {
        let changed = self
            .variable(|v| v.mutable && v.kind == Kind::Scalar(Type::U32))
            .expect("a parameter")
            .name;
        if self.helpers.is_empty() {
            return format!("bump(&mut {changed})");
        }
        let helper = self.random.below(self.helpers.len());
        let [a, b] = [Type::I32, Type::U32].map(|ty| self.expression(ty, depth - 1));
        format!("{}({a}, {b}, x, &mut {changed})", self.helpers[helper])
    }

    fn leaf(&mut self, ty: Type) -> String {
        let place = if self.one_in(4) {
            None
        } else {
            self.place(ty, false)
        };
        place.unwrap_or_else(|| self.literal(ty))
    }

    fn literal(&mut self, ty: Type) -> String {
        let choices: &[&str] = match ty {
            Type::I32 | Type::U32 if self.one_in(2) => {
                return format!("{}{}", self.random.below(9), ty.name());
            }
            Type::I32 => &[
                "(-1i32)", "(-2i32)", "(-7i32)", "31i32", "32i32", "65536i32", "i32::MAX",
                "i32::MIN",
            ],
            Type::U32 => &[
                "31u32",
                "33u32",
                "255u32",
                "0x8000_0000u32",
                "0xffff_fffeu32",
                "u32::MAX",
            ],
            Type::F32 => &[
                "0f32",
                "1f32",
                "(-2.5f32)",
                "0.5f32",
                "3e9f32",
                "f32::NAN",
                "f32::NEG_INFINITY",
            ],
            Type::Bool => &["true", "false"],
        };
        self.random.pick(choices).into()
    }

    /// A variable, a field or an item of type `ty`.
    pub fn place(&mut self, ty: Type, mutable: bool) -> Option<String> {
        let holds = |kind| match kind {
            Kind::Scalar(held) | Kind::Array(held, _) => held == ty,
            Kind::Grid => ty == Type::U32,
            Kind::Record => matches!(ty, Type::I32 | Type::U32),
            Kind::Library(_) => false,
        };
        let variable =
            self.variable(|variable| holds(variable.kind) && (variable.mutable || !mutable))?;
        let path = match variable.kind {
            Kind::Scalar(_) | Kind::Library(_) => String::new(),
            Kind::Array(_, len) => self.subscript(len),
            Kind::Grid => self.subscript(2) + &self.subscript(3),
            Kind::Record if ty == Type::I32 => ".count".into(),
            Kind::Record if self.one_in(2) => ".bits".into(),
            Kind::Record => format!(".cells{}", self.subscript(3)),
        };
        Some(variable.name + &path)
    }
}
