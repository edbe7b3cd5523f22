//! Prints a program, for people and for snapshots. Values are numbered in the order of the text.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::{
    Access, Address, AtomicOp, Block, BlockOp, Blockwise, FragmentAccess, Item, Label, Memory, Op,
    Program, Region, Space, Stmt, SubgroupOp, Type, UnaryOp, Value, Variable, View,
};

struct Printer<'a> {
    program: &'a Program,
    values: FxHashMap<Value, String>,
    variables: FxHashMap<Variable, String>,
    labels: FxHashMap<Label, usize>,
    declarations: String,
    body: String,
    depth: usize,
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            program: self,
            values: FxHashMap::default(),
            variables: FxHashMap::default(),
            labels: FxHashMap::default(),
            declarations: String::new(),
            body: String::new(),
            depth: 0,
        };
        writeln!(f, "kernel {}, workgroup {}", self.name, self.workgroup_size)?;
        for (memory, info) in (0..).map(Memory).zip(&self.memories) {
            let name = printer.memory(memory);
            match info.space {
                Space::Shared { len } => writeln!(f, "shared {name}: [{}; {len}]", info.element)?,
                space => writeln!(f, "{} {name}: {}", word(space), info.element)?,
            }
        }
        printer.block(&self.body);
        write!(f, "{}{}", printer.declarations, printer.body)
    }
}

/// A variant's name, as `div_ceil`.
fn word(variant: impl fmt::Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}")
        .chars()
        .take_while(|letter| letter.is_alphanumeric())
    {
        if letter.is_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

fn literal(ty: Type, bits: u64) -> String {
    match Type::register(ty.element()) {
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        Type::I32 => (bits as i32).to_string(),
        Type::I64 => bits.cast_signed().to_string(),
        Type::BOOL => (bits != 0).to_string(),
        _ => bits.to_string(),
    }
}

impl Printer<'_> {
    fn line(&mut self, text: impl fmt::Display) {
        let _ = writeln!(self.body, "{:indent$}{text}", "", indent = 2 * self.depth);
    }

    fn memory(&self, memory: Memory) -> String {
        let name = self.program[memory].name;
        let earlier = &self.program.memories[..memory.index()];
        if earlier.iter().any(|other| other.name == name) {
            format!("{name}.{}", memory.0)
        } else {
            name.to_owned()
        }
    }

    fn value(&self, value: Value) -> String {
        let info = &self.program[value];
        match info.op {
            Op::Const(bits) => literal(info.ty, bits.into()),
            Op::LongConst(bits) => literal(info.ty, bits),
            Op::ConstLine(lanes) => {
                format!(
                    "[{}]",
                    Vec::from_iter(lanes.iter().map(|&bits| literal(info.ty, bits.into())))
                        .join(", ")
                )
            }
            Op::Param(word) => format!("${}", self.program.params[word as usize].name),
            Op::Builtin(builtin) => word(builtin),
            _ => self
                .values
                .get(&value)
                .map_or_else(|| "%undefined".into(), String::clone),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        Vec::from_iter(values.iter().map(|&value| self.value(value))).join(", ")
    }

    /// Names the values, and gives `%0: f32`.
    fn declare(&mut self, values: &[Value]) -> String {
        for &value in values {
            let number = self.values.len();
            let name = self.program[value]
                .name
                .map_or_else(|| format!("%{number}"), |name| format!("%{name}.{number}"));
            self.values.insert(value, name);
        }
        format!("{}: {}", self.list(values), self.program[values[0]].ty)
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("'{}", self.labels.entry(label).or_insert(next))
    }

    fn place(&self, name: &str, address: &Address, guard: Value) -> String {
        let place = match address {
            Address::Flat(index) => format!("{name}@{}", self.value(*index)),
            Address::Axes(axes) => {
                let along = (axes.run.len > 1)
                    .then(|| format!(" by {} along {}", axes.run.len, axes.run.axis));
                let lane = axes.lane.map(|lane| format!("[{}]", self.value(lane)));
                format!(
                    "{name}[{}{}]{}",
                    self.list(&axes.indices),
                    along.unwrap_or_default(),
                    lane.unwrap_or_default()
                )
            }
        };
        if self.program.constant(guard) == Some(1) {
            place
        } else {
            format!("{place} if {}", self.value(guard))
        }
    }

    fn access(&self, access: &Access) -> String {
        self.place(&self.memory(access.memory), &access.address, access.guard)
    }

    fn item(&mut self, item: &Item) -> String {
        let info = &self.program[item.variable];
        let number = self.variables.len();
        let name = self.variables.entry(item.variable).or_insert_with(|| {
            let name = format!("{}.{number}", info.name);
            let ty = info
                .dims
                .iter()
                .rev()
                .fold(info.ty.to_string(), |ty, len| format!("[{ty}; {len}]"));
            let _ = writeln!(self.declarations, "var {name}: {ty}");
            name
        });
        let name = name.clone();
        if info.is_array() {
            self.place(&name, &item.address, item.guard)
        } else {
            name
        }
    }

    fn fragment(&self, access: FragmentAccess) -> String {
        let order = if access.transposed {
            ", transposed"
        } else {
            ""
        };
        format!(
            "{}@{}, stride {}{order}",
            self.memory(access.memory),
            self.value(access.offset),
            access.stride
        )
    }

    fn view(&self, view: &View) -> String {
        let extents = Vec::from_iter(view.axes.iter().map(|axis| axis.extent));
        let strides = Vec::from_iter(view.axes.iter().map(|axis| axis.stride));
        let name = self.memory(view.memory);
        format!(
            "view {name}: extents [{}], strides [{}], offset {}",
            self.list(&extents),
            self.list(&strides),
            self.value(view.offset)
        )
    }

    fn op(&self, op: Op) -> String {
        let head = match op {
            Op::Unary(UnaryOp::Narrow(element), _) => format!("narrow.{element}"),
            Op::Unary(op, _) => word(op),
            Op::Binary(op, ..) => word(op),
            Op::Math(function, ..) => function.name().into(),
            Op::Extract(_, lane) => format!("lane.{lane}"),
            Op::Reduce(op, _) => format!("reduce.{}", word(op)),
            Op::Pack(element, _) => format!("pack.{element}"),
            Op::Unpack(element, _, place) => format!("unpack.{element}.{place}"),
            other => word(other),
        };
        let mut operands = Vec::new();
        op.operands(|value| operands.push(value));
        format!("{head} {}", self.list(&operands))
    }

    fn region(&self, region: &Region) -> String {
        if let Some(strides) = region.strides {
            let origin = self.value(region.origin[0]);
            let memory = self.memory(region.memory);
            return format!("{memory}@{origin} by {}", self.list(&strides));
        }
        let indices = region.origin.iter().enumerate().map(|(axis, &index)| {
            let onwards = if region.axes.contains(&Some(axis)) {
                ".."
            } else {
                ""
            };
            format!("{}{onwards}", self.value(index))
        });
        let indices = Vec::from_iter(indices).join(", ");
        format!("{}[{indices}]", self.memory(region.memory))
    }

    /// Without its result or its body.
    fn blockwise(&mut self, stmt: &Blockwise) -> String {
        let text = match &stmt.op {
            BlockOp::Load { region, .. } => format!("load {}", self.region(region)),
            BlockOp::Store {
                region,
                input,
                adds,
            } => {
                let verb = if *adds { "atomic.add" } else { "store" };
                format!("{verb} {} to {}", self.value(*input), self.region(region))
            }
            BlockOp::Map { inputs, params, .. } => {
                self.declare(params);
                format!("map({}) |{}|", self.list(inputs), self.list(params))
            }
            BlockOp::Reduce {
                op, axis, input, ..
            } => {
                format!("reduce.{} {} along {axis}", word(op), self.value(*input))
            }
            BlockOp::Dot {
                factors,
                depth,
                addend,
                ..
            } => {
                let onto = addend.map(|addend| format!(" onto {}", self.value(addend)));
                let onto = onto.unwrap_or_default();
                format!(
                    "dot {} over {}{onto}",
                    self.list(factors),
                    self.value(*depth)
                )
            }
            BlockOp::Transpose { input, .. } => format!("transpose {}", self.value(*input)),
        };
        format!("{text} within [{}]", self.list(&stmt.lens))
    }

    fn nested(&mut self, head: String, block: &Block) {
        self.line(format!("{head} {{"));
        self.depth += 1;
        self.block(block);
        self.depth -= 1;
        self.line("}");
    }

    fn block(&mut self, block: &Block) {
        for stmt in block {
            match stmt {
                Stmt::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.nested(format!("if {}", self.value(*condition)), then);
                    if !otherwise.is_empty() {
                        self.nested("else".into(), otherwise);
                    }
                }
                Stmt::Loop {
                    label, count, body, ..
                } => {
                    let label = self.label(*label);
                    let head = match count {
                        Some(count) => format!(
                            "{label} for {} below {}",
                            self.declare(&[count.counter]),
                            self.value(count.trips)
                        ),
                        None => format!("{label} loop"),
                    };
                    self.nested(head, body);
                }
                Stmt::Scope { label, body } => {
                    let head = self.label(*label);
                    self.nested(head, body);
                }
                _ => {
                    let text = self.simple(stmt);
                    let results = stmt.results();
                    let text = if results.is_empty() {
                        text
                    } else {
                        format!("{} = {text}", self.declare(results))
                    };
                    match stmt.blocks().next() {
                        Some(body) => self.nested(text, body),
                        None => self.line(text),
                    }
                }
            }
        }
    }

    /// A statement other than a branch, a loop or a scope, without its results.
    fn simple(&mut self, stmt: &Stmt) -> String {
        match *stmt {
            Stmt::Let(value) => self.op(self.program[value].op),
            Stmt::View(ref view) => self.view(view),
            Stmt::Get { ref item, .. } => format!("get {}", self.item(item)),
            Stmt::Set { ref item, value } => {
                format!("set {} to {}", self.item(item), self.value(value))
            }
            Stmt::Load { ref access, .. } => format!("load {}", self.access(access)),
            Stmt::Store {
                ref access,
                ref values,
            } => format!("store {} to {}", self.list(values), self.access(access)),
            Stmt::Atomic {
                op,
                ref access,
                operand,
                expected,
                ..
            } => {
                let (name, operands) = match op {
                    AtomicOp::Load => (word(op), vec![]),
                    AtomicOp::Swap => (word(op), vec![operand]),
                    AtomicOp::CompareExchange => (word(op), vec![expected, operand]),
                    AtomicOp::Update(op) => (word(op), vec![operand]),
                };
                format!(
                    "atomic.{name}({}) {}",
                    self.list(&operands),
                    self.access(access)
                )
            }
            Stmt::UniformLoad { memory, .. } => format!("uniform_load {}", self.memory(memory)),
            Stmt::Subgroup {
                op, value, lane, ..
            } => match op {
                SubgroupOp::Reduce(op) => format!("subgroup.{} {}", word(op), self.value(value)),
                SubgroupOp::Ballot(part) => format!("subgroup.ballot.{part} {}", self.value(value)),
                _ if value == lane => format!("subgroup.{} {}", word(op), self.value(value)),
                _ => format!("subgroup.{} {}", word(op), self.list(&[value, lane])),
            },
            Stmt::FragmentLoad { access, .. } => format!("load {}", self.fragment(access)),
            Stmt::FragmentStore { access, value } => {
                format!("store {} to {}", self.value(value), self.fragment(access))
            }
            Stmt::Blockwise(ref blockwise) => self.blockwise(blockwise),
            Stmt::Streaming(ref streaming) => {
                let mut operands = Vec::new();
                stmt.operands(self.program, |value| operands.push(value));
                format!("stream.{} {}", word(&streaming.step), self.list(&operands))
            }
            Stmt::Yield(value) => format!("yield {}", self.value(value)),
            Stmt::Barrier { reach, .. } => format!("barrier.{}", word(reach)),
            Stmt::Check { ok, site, .. } => {
                let site = &self.program[site];
                format!(
                    "check.{} {}  // line {}",
                    word(&site.kind),
                    self.value(ok),
                    site.location.line
                )
            }
            Stmt::Assume(fact) => format!("assume {}", self.value(fact)),
            Stmt::Print {
                ref pieces,
                ref values,
            } => {
                let values = Vec::from_iter(values.iter().map(|value| value.0));
                format!("print {:?} {}", pieces.join("{}"), self.list(&values))
            }
            Stmt::Break(label) => format!("break {}", self.label(label)),
            Stmt::Continue(label) => format!("continue {}", self.label(label)),
            Stmt::Faulted { .. } | Stmt::If { .. } | Stmt::Loop { .. } | Stmt::Scope { .. } => {
                word(stmt)
            }
        }
    }
}
