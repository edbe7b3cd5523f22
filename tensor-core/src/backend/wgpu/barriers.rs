//! Mends subgroup barriers for Vulkan, in naga's IR, because WGSL can't say what is needed.
//!
//! naga's SPIR-V for `subgroupBarrier()` doesn't name shared memory, so drivers move accesses to it
//! across the barrier. And lavapipe takes that barrier for one of the whole workgroup, which goes
//! wrong when subgroups wait unequally often. Its subgroups run in lockstep, so a fence is enough.

use wgpu::naga::{self, Barrier, Block, Statement};

use super::features::is_lavapipe;

/// The source for wgpu. Text that doesn't parse is left for wgpu to report.
pub fn with_mended_barriers<'a>(
    source: &'a str,
    info: &wgpu::AdapterInfo,
) -> wgpu::ShaderSource<'a> {
    if info.backend == wgpu::Backend::Vulkan
        && source.contains("subgroupBarrier()")
        && let Ok(mut module) = naga::front::wgsl::parse_str(source)
    {
        let mended = if is_lavapipe(info) {
            Statement::MemoryBarrier(Barrier::WORK_GROUP)
        } else {
            Statement::ControlBarrier(Barrier::SUB_GROUP | Barrier::WORK_GROUP)
        };
        module
            .entry_points
            .iter_mut()
            .for_each(|entry| replace(&mut entry.function.body, &mended));
        return wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
    }
    wgpu::ShaderSource::Wgsl(source.into())
}

fn replace(block: &mut Block, mended: &Statement) {
    for statement in block.iter_mut() {
        match statement {
            Statement::ControlBarrier(Barrier::SUB_GROUP) => *statement = mended.clone(),
            Statement::Block(inner) => replace(inner, mended),
            Statement::If {
                accept: first,
                reject: second,
                ..
            }
            | Statement::Loop {
                body: first,
                continuing: second,
                ..
            } => {
                replace(first, mended);
                replace(second, mended);
            }
            _ => {}
        }
    }
}
