//! Matrix fragments. Ours are 16 x 16; on hardware with smaller ones, each is a square of those.

use super::{Flow, Lowering, Place, Stop, Val};
use crate::error::Error;
use crate::ir::{
    BinaryOp, Block, FragmentAccess, FragmentRole, Op, SiteKind, Space, Stmt, Type, Value, walk,
};

const SIDE: u32 = 16;

impl Lowering {
    /// The side of the hardware's fragments.
    fn fragment_size(&mut self) -> Flow<u32> {
        let kernel = self.ir.program.name;
        let Some(size) = self.target.fragment_size else {
            return Err(Stop::Failed(Box::new(Error::MissingFeature {
                kernel,
                feature: "matrix fragments",
            })));
        };
        let subgroup_size = self.target.subgroup_sizes.1;
        if !self.ir.program.workgroup_size.is_multiple_of(subgroup_size) {
            return self.fail(
                format!("fragments need whole subgroups, which have {subgroup_size} invocations on this device"),
                "make the workgroup size a multiple of that",
            );
        }
        self.ir.program.fragment_size = Some(size);
        Ok(size)
    }

    pub fn zero_fragment(&mut self) -> Flow {
        let parts = (SIDE / self.fragment_size()?).pow(2);
        let role = FragmentRole::Accumulator;
        Ok(Val::Fragment(
            role,
            vec![self.ir.constant(Type::Fragment(role), 0); parts as usize],
        ))
    }

    /// Where each of the hardware's fragments lies. One that doesn't fit moves to offset 0.
    fn fragment_accesses(
        &mut self,
        memory: &Val,
        offset: &Val,
        stride: &Val,
        transposed: bool,
    ) -> Flow<Vec<FragmentAccess>> {
        let size = self.fragment_size()?;
        let Place::Slot(slot) = self.follow(Place::Value(memory.clone())).0 else {
            return self.unsupported("a fragment in this");
        };
        let [(memory, _)] = slot.cell.memories()[..] else {
            return self.unsupported("a fragment in this");
        };
        let Space::Shared { len } = self.ir.program[memory].space else {
            return self.unsupported("a fragment in this");
        };
        let alignment = 16 / self.ir.program[memory].element.size() as u32;
        let stride = self.known(self.scalar(stride)?, "this fragment's stride")?;
        let span = stride.saturating_mul(SIDE - 1).saturating_add(SIDE);
        if stride < SIDE || !stride.is_multiple_of(alignment) || span > len {
            return self.fail(
                format!("a fragment with stride {stride} doesn't fit `{}`, of {len} elements", slot.name),
                "use a stride of at least 16 that is a multiple of 8 for f16 or of 4 for f32, in an array of at least 16 rows",
            );
        }
        let offset = self.scalar(offset)?;
        let bound = self.ir.u32(len - span + 1);
        let fits = self.ir.binary(BinaryOp::Lt, offset, bound);
        let site = self.site(SiteKind::Index {
            name: slot.name,
            axis: None,
            in_tile: false,
        });
        self.ir.check(fits, offset, bound, site);
        let excess = self.ir.with_constant(BinaryOp::Rem, offset, alignment);
        let aligned = self.ir.with_constant(BinaryOp::Eq, excess, 0);
        let step = self.ir.u32(alignment);
        let misaligned = self.site(SiteKind::Alignment);
        self.ir.check(aligned, offset, step, misaligned);
        let ok = self.ir.and(fits, aligned);
        let offset = self.ir.or_zero(ok, offset);
        let corners = (0..SIDE).step_by(size as usize);
        let corners = corners
            .clone()
            .flat_map(|row| corners.clone().map(move |column| (row, column)));
        let accesses = corners.map(|(row, column)| {
            let shift = if transposed {
                column * stride + row
            } else {
                row * stride + column
            };
            FragmentAccess {
                memory,
                offset: self.ir.with_constant(BinaryOp::Add, offset, shift),
                stride,
                transposed,
                site,
            }
        });
        Ok(accesses.collect())
    }

    pub fn load_fragment(
        &mut self,
        role: i32,
        memory: &Val,
        offset: &Val,
        stride: &Val,
        transposed: bool,
    ) -> Flow {
        let role = [FragmentRole::A, FragmentRole::B, FragmentRole::Accumulator][role as usize];
        let parts = self
            .fragment_accesses(memory, offset, stride, transposed)?
            .into_iter()
            .map(|access| {
                let result = self.ir.fresh(Type::Fragment(role));
                self.ir.push(Stmt::FragmentLoad { result, access });
                result
            });
        Ok(Val::Fragment(role, parts.collect()))
    }

    pub fn store_fragment(
        &mut self,
        parts: &[Value],
        memory: &Val,
        offset: &Val,
        stride: &Val,
    ) -> Flow {
        for (access, &value) in self
            .fragment_accesses(memory, offset, stride, false)?
            .into_iter()
            .zip(parts)
        {
            self.ir.push(Stmt::FragmentStore { access, value });
        }
        Ok(Val::UNIT)
    }

    /// In a shader, an array has either atomic elements or ones that fragments can move.
    pub fn check_fragment_memories(&self, body: &Block) -> Flow<()> {
        let mut atomic = Vec::new();
        let mut accesses = Vec::new();
        walk(body, &mut |stmt| match *stmt {
            Stmt::Atomic { ref access, .. } => atomic.push(access.memory),
            Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                accesses.push(access)
            }
            _ => {}
        });
        let Some(access) = accesses
            .iter()
            .find(|access| atomic.contains(&access.memory))
        else {
            return Ok(());
        };
        let program = &self.ir.program;
        Err(Stop::Failed(Box::new(Error::InvalidKernel {
            kernel: program.name,
            location: program[access.site].location,
            problem: format!(
                "`{}` is used by both fragments and atomics",
                program[access.memory].name
            ),
            fix: "give each its own shared array, and copy between them",
        })))
    }

    pub fn add_product(&mut self, sum: &Place, a: &[Value], b: &[Value]) -> Flow {
        let Val::Fragment(role, mut parts) = self.read(sum)? else {
            return self.unsupported("this product");
        };
        let side = parts.len().isqrt();
        for (place, part) in parts.iter_mut().enumerate() {
            for k in 0..side {
                let op = Op::MulAdd(
                    a[place / side * side + k],
                    b[k * side + place % side],
                    *part,
                );
                *part = self.ir.op(op, Type::Fragment(role));
            }
        }
        self.write(sum, &Val::Fragment(role, parts))?;
        Ok(Val::UNIT)
    }
}
