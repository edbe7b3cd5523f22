//! Loads, stores and atomics.

use super::Writer;
use super::expression::bracketed;
use crate::element::ElementType;
use crate::ir::{Access, AtomicOp, BinaryOp, FragmentAccess, Memory, Op, Type, Value};
use crate::passes::maths::Defined;

const LANES: [&str; 4] = ["x", "y", "z", "w"];

impl Writer<'_> {
    fn is_guarded(&self, access: &Access) -> bool {
        self.program.constant(access.guard) != Some(1)
    }

    /// Writes what `write` writes, under the access's guard.
    fn under_guard(&mut self, access: &Access, write: impl FnOnce(&mut Self)) {
        if !self.is_guarded(access) {
            return write(self);
        }
        self.braced(format!("if {}", self.text(access.guard)), write);
    }

    /// The items of the array that an access of `lanes` elements covers.
    fn items(&self, access: &Access, lanes: usize) -> Vec<String> {
        let name = &self.memory_names[access.memory.index()];
        let width = self.layouts[access.memory.index()].width;
        let index = self.text(access.address.flat());
        // Such an index is guarded, but naga overflows when it works out a constant offset.
        let is_huge = self
            .program
            .constant(access.address.flat())
            .is_some_and(|index| index >= 1 << 26);
        let index = if is_huge {
            self.routines.opaque(&index)
        } else {
            index
        };
        match lanes / width {
            0 => vec![format!(
                "{name}[{} / {}u]",
                bracketed(&index),
                width / lanes
            )],
            1 => vec![format!("{name}[{index}]")],
            count => (0..count)
                .map(|item| format!("{name}[{} * {count}u + {item}u]", bracketed(&index)))
                .collect(),
        }
    }

    /// Defines `name` as the result of a guarded read, which is zero where the guard is false.
    fn guarded_let(&mut self, access: &Access, ty: &str, reads: &[(String, String)]) {
        let is_guarded = self.is_guarded(access);
        reads
            .iter()
            .filter(|_| is_guarded)
            .for_each(|(name, _)| self.line(format!("var {name} = {ty}();")));
        let keyword = if is_guarded { "" } else { "let " };
        self.under_guard(access, |this| {
            reads
                .iter()
                .for_each(|(name, read)| this.line(format!("{keyword}{name} = {read};")))
        });
    }

    pub(super) fn load(&mut self, results: &[Value], access: &Access) {
        let layout = self.layouts[access.memory.index()];
        let memory = self.program[access.memory].name;
        let wanted = self.program[results[0]]
            .name
            .map_or_else(|| format!("{memory}_item"), str::to_owned);
        let items = self.items(access, results.len()).into_iter();
        let reads: Vec<_> = items
            .map(|item| {
                (
                    self.names.unique(&wanted),
                    if layout.is_atomic {
                        format!("atomicLoad(&{item})")
                    } else {
                        item
                    },
                )
            })
            .collect();
        self.guarded_let(access, &layout.value_type(), &reads);
        let first = (results.len() < layout.width).then(|| self.first_lane(access, results.len()));
        for (lane, &result) in results.iter().enumerate() {
            let name = &reads[lane / layout.width].0;
            let element = match &first {
                Some(first) => format!("{name}[{first} + {lane}u]"),
                None if layout.width == 1 => name.clone(),
                None => format!("{name}.{}", LANES[lane % layout.width]),
            };
            self.texts
                .insert(result, self.register_text(access.memory, element));
        }
    }

    /// Names the lane of an item at which a narrower access starts.
    fn first_lane(&mut self, access: &Access, lanes: usize) -> String {
        let name = self.names.unique("first_lane");
        let index = bracketed(&self.text(access.address.flat()));
        self.line(format!(
            "let {name} = ({index} % {}u) * {lanes}u;",
            self.layouts[access.memory.index()].width / lanes
        ));
        name
    }

    fn register_text(&self, memory: Memory, stored: String) -> String {
        match self.layouts[memory.index()] {
            layout if layout.is_float_bits() => format!("bitcast<{}>({stored})", layout.element),
            layout if layout.is_f16() => format!("f32({stored})"),
            _ => stored,
        }
    }

    fn stored_text(&self, memory: Memory, value: Value) -> String {
        match (
            self.layouts[memory.index()],
            self.program.constant_lanes(value),
        ) {
            (layout, Some(bits)) if layout.is_float_bits() => {
                self.literal(Type::Scalar(layout.element.unsigned()), bits[0])
            }
            (layout, _) if layout.is_float_bits() => {
                format!("bitcast<{}>({})", layout.value_type(), self.text(value))
            }
            (layout, _) if layout.is_f16() => match self.program[value].op {
                // A copy keeps its bits, and takes no trip through f32.
                Op::Unpack(ElementType::F16, word, place) if self.inline[value.index()] => {
                    format!("bitcast<vec2<f16>>({})[{place}]", self.text(word))
                }
                _ => format!("f16({})", self.text(value)),
            },
            _ => self.text(value),
        }
    }

    pub(super) fn store(&mut self, access: &Access, values: &[Value]) {
        let layout = self.layouts[access.memory.index()];
        self.under_guard(access, |this| {
            if values.len() < layout.width {
                let item = this.items(access, values.len()).remove(0);
                let first = this.first_lane(access, values.len());
                for (lane, &value) in values.iter().enumerate() {
                    this.line(format!(
                        "{item}[{first} + {lane}u] = {};",
                        this.stored_text(access.memory, value)
                    ));
                }
                return;
            }
            for (item, lanes) in this
                .items(access, values.len())
                .into_iter()
                .zip(values.chunks(layout.width))
            {
                let lanes = lanes
                    .iter()
                    .map(|&lane| this.stored_text(access.memory, lane))
                    .collect::<Vec<_>>()
                    .join(", ");
                this.line(match layout.width {
                    _ if layout.is_atomic => format!("atomicStore(&{item}, {lanes});"),
                    1 => format!("{item} = {lanes};"),
                    _ => format!("{item} = {}({lanes});", layout.unit_type()),
                });
            }
        });
    }

    pub(super) fn atomic(
        &mut self,
        result: Value,
        op: AtomicOp,
        access: &Access,
        operand: Value,
        expected: Value,
    ) {
        let memory = access.memory;
        let item = self.items(access, 1).remove(0);
        let name = self.names.unique("earlier");
        let is_float = self.layouts[memory.index()].is_float_bits();
        let new = self.stored_text(memory, operand);
        let ty = self.layouts[memory.index()].value_type();
        self.line(format!("var {name} = {ty}();"));
        self.under_guard(access, |this| match op {
            AtomicOp::Load => this.line(format!("{name} = atomicLoad(&{item});")),
            AtomicOp::Swap => this.line(format!("{name} = atomicExchange(&{item}, {new});")),
            // A weak exchange can fail though the values are equal.
            AtomicOp::CompareExchange => {
                let expected = this.stored_text(memory, expected);
                this.retry(
                    &item,
                    &name,
                    &expected,
                    &new,
                    &format!(" || {name} != {}", bracketed(&expected)),
                );
            }
            AtomicOp::Update(op) if is_float => {
                let operands = [this.register_text(memory, name.clone()), this.text(operand)];
                let updated = this.apply(Defined::Binary(op, this.program[operand].ty), &operands);
                this.line(format!("{name} = atomicLoad(&{item});"));
                this.retry(
                    &item,
                    &name,
                    &name,
                    &format!("bitcast<{ty}>({updated})"),
                    "",
                );
            }
            AtomicOp::Update(op) => this.line(format!(
                "{name} = atomic{}(&{item}, {new});",
                operation_name(op)
            )),
        });
        self.texts.insert(result, self.register_text(memory, name));
    }

    fn retry(&mut self, item: &str, earlier: &str, expected: &str, new: &str, or_stop: &str) {
        let attempt = self.names.unique("attempt");
        self.braced("loop", |this| {
            this.line(format!(
                "let {attempt} = atomicCompareExchangeWeak(&{item}, {expected}, {new});"
            ));
            this.line(format!("{earlier} = {attempt}.old_value;"));
            this.line(format!("if {attempt}.exchanged{or_stop} {{ break; }}"));
        });
    }

    /// The pointer and stride of a fragment, in items of its array.
    pub(super) fn fragment_arguments(&self, access: FragmentAccess, element_bytes: u64) -> String {
        let per_item = self.layouts[access.memory.index()].unit_bytes() / element_bytes;
        let name = &self.memory_names[access.memory.index()];
        let offset = self.text(access.offset);
        format!(
            "&{name}[{} / {per_item}u], {}u",
            bracketed(&offset),
            u64::from(access.stride) / per_item
        )
    }
}

/// How atomics and subgroup operations spell an operation.
pub fn operation_name(op: BinaryOp) -> String {
    format!("{op:?}")
}
