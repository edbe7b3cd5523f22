//! An operand's parent on a device, and ways to see it after a fault has poisoned it.

use cudarc::driver::result;
use tensor_core::dynamic::TensorRef;
use tensor_core::interop::{self, wgpu};
use tensor_core::prelude::*;
use tensor_core::{ElementType, Error, Result};

use super::trial::Operand;
use crate::model::{Code, F64, Scalar};

/// A tensor of any element type.
pub trait Parent {
    fn view(&mut self) -> Result<Box<dyn AnyView + '_>>;
    fn read(&self) -> Result<Vec<Code>>;
    /// Prepares for [`changed_outside`](Self::changed_outside), before the launch.
    fn watch(&mut self) -> Result<()>;
    /// An element outside the view that is not as it was, even if the tensor is poisoned.
    fn changed_outside(&self) -> Result<Option<usize>>;
}

pub trait AnyView {
    fn erased(&mut self, name: &'static str) -> TensorRef<'_>;
}

impl<V: AsViewMut> AnyView for V {
    fn erased(&mut self, name: &'static str) -> TensorRef<'_> {
        TensorRef::new_mut(name, self)
    }
}

struct Typed<'a, E> {
    operand: &'a Operand,
    tensor: Tensor<E, (usize,)>,
    lent: Option<Lent>,
}

enum Lent {
    Buffer(wgpu::Buffer),
    Pointer(u64),
}

pub fn upload<'a>(device: &Device, operand: &'a Operand) -> Result<Box<dyn Parent + 'a>> {
    fn typed<'a, E: Element + Scalar>(
        device: &Device,
        operand: &'a Operand,
    ) -> Result<Box<dyn Parent + 'a>> {
        Ok(Box::new(Typed::<E> {
            operand,
            tensor: vector(device, &operand.parent)?,
            lent: None,
        }))
    }
    match operand.element {
        ElementType::U32 => typed::<u32>(device, operand),
        ElementType::I32 => typed::<i32>(device, operand),
        ElementType::F32 => typed::<f32>(device, operand),
        ElementType::F16 => typed::<f16>(device, operand),
        ElementType::BF16 => typed::<bf16>(device, operand),
        ElementType::U8 => typed::<u8>(device, operand),
        ElementType::I8 => typed::<i8>(device, operand),
        ElementType::Bool => typed::<bool>(device, operand),
        ElementType::U16 => typed::<u16>(device, operand),
        ElementType::I16 => typed::<i16>(device, operand),
        ElementType::U64 => typed::<u64>(device, operand),
        ElementType::I64 => typed::<i64>(device, operand),
        ElementType::F64 => typed::<F64>(device, operand),
        other => unreachable!("no random kernel takes {other}"),
    }
}

fn vector<E: Element + Scalar>(device: &Device, values: &[Code]) -> Result<Tensor<E, (usize,)>> {
    let elements = Vec::from_iter(values.iter().copied().map(E::from_code));
    Tensor::from_slice(device, (elements.len(),), &elements)
}

/// Faults at index `N + i` if element `i` is outside the view and has changed.
#[kernel]
fn fault_on_change<E: Element, N>(
    before: &Tensor<E, (N,)>,
    after: &Tensor<E, (N,)>,
    #[each] is_outside: &mut Tensor<bool, (N,)>,
) {
    let (i,) = is_outside.index();
    if is_outside.read() && before[i] != after[i] {
        is_outside.write(before[N + i] == after[i]);
    }
}

impl<E: Element + Scalar> Parent for Typed<'_, E> {
    fn view(&mut self) -> Result<Box<dyn AnyView + '_>> {
        let view = self
            .operand
            .placement
            .view(&mut self.tensor, self.operand.extents)?;
        Ok(if self.operand.is_table() {
            Box::new(view.at::<0>(0)?)
        } else {
            Box::new(view)
        })
    }

    fn read(&self) -> Result<Vec<Code>> {
        Ok(self.tensor.to_vec()?.into_iter().map(E::to_code).collect())
    }

    fn watch(&mut self) -> Result<()> {
        if !self.tensor.device().is_cpu() {
            self.lent = Some(match interop::cuda::lend(&self.tensor) {
                Ok(pointer) => Lent::Pointer(pointer),
                Err(_) => Lent::Buffer(interop::lend(&self.tensor)?),
            });
        }
        Ok(())
    }

    fn changed_outside(&self) -> Result<Option<usize>> {
        let before = &self.operand.parent;
        let mut is_outside = vec![true; before.len()];
        self.operand
            .places()
            .for_each(|place| is_outside[place] = false);
        let device = self.tensor.device();
        if let Some(lent) = &self.lent {
            let after = match *lent {
                Lent::Buffer(ref buffer) => copy_of::<E>(device, buffer, before.len())?,
                Lent::Pointer(pointer) => copy_from_card::<E>(device, pointer, before.len())?,
            };
            let has_changed =
                |&place: &usize| is_outside[place] && after[place].to_code() != before[place];
            return Ok((0..before.len()).find(has_changed));
        }
        // The CPU device lends nothing, but it is this thread's own, so `check` has only our faults.
        drop(device.check());
        let mut is_outside = Tensor::from_slice(device, (before.len(),), &is_outside)?;
        fault_on_change::launch(&vector::<E>(device, before)?, &self.tensor, &mut is_outside)?;
        match device.check() {
            Err(Error::OutOfRange { index, bound, .. }) => Ok(Some((index - bound) as usize)),
            other => other.map(|()| None),
        }
    }
}

/// The start of a buffer, copied by wgpu, which knows nothing of poison.
fn copy_of<E: Element>(device: &Device, buffer: &wgpu::Buffer, len: usize) -> Result<Vec<E>> {
    let copy = Tensor::<E, _>::zeros(device, (len,))?;
    let (raw, queue) = interop::handles(device)?;
    let mut encoder = raw.create_command_encoder(&Default::default());
    let bytes = (len * size_of::<E>()).next_multiple_of(4) as u64;
    encoder.copy_buffer_to_buffer(buffer, 0, &interop::lend(&copy)?, 0, bytes);
    queue.submit([encoder.finish()]);
    copy.to_vec()
}

/// The same, by CUDA's driver. The read that found the fault has waited for the launch.
fn copy_from_card<E: Scalar>(device: &Device, pointer: u64, len: usize) -> Result<Vec<E>> {
    let mut copy = Vec::from_iter((0..len).map(|_| E::from_code(0)));
    let context = interop::cuda::handles(device)?.context;
    // SAFETY: the tensor that lent the pointer is alive, and holds `len` such elements.
    let copied = unsafe {
        result::ctx::set_current(context.cast())
            .and_then(|()| result::memcpy_dtoh_sync(&mut copy, pointer))
    };
    copied.expect("the driver copies lent memory");
    Ok(copy)
}

#[cfg(test)]
mod unit {
    use super::super::placement::Placement;
    use super::super::programs::Parameter;
    use super::*;

    #[kernel]
    fn poison<N>(#[each] grid: (N,), #[scatter] y: &mut Tensor<u8, (N,)>) {
        y[N] = 0u8;
    }

    #[test]
    fn a_change_outside_the_view_shows_in_a_poisoned_tensor() -> Result<()> {
        let element = ElementType::U8;
        let parameter = Parameter {
            element,
            line: None,
        };
        let placement = Placement::random(&mut tests::Random::new(1), parameter, 1);
        let extents = [2, 3];
        let len = placement.parent_len(extents);
        let operand = Operand {
            name: "y",
            element,
            extents,
            seen: extents,
            placement,
            parent: vec![7; len],
        };
        for device in [Device::cpu()].into_iter().chain(tests::gpu()) {
            let mut changed = operand.parent.clone();
            operand.places().for_each(|place| changed[place] = 8);
            changed[len - 1] = 8;
            let mut parent = Typed::<u8> {
                operand: &operand,
                tensor: vector(&device, &changed)?,
                lent: None,
            };
            parent.watch()?;
            poison::launch((len,), &mut parent.tensor)?;
            assert!(parent.read().is_err());
            assert_eq!(parent.changed_outside()?, Some(len - 1));
        }
        Ok(())
    }
}
