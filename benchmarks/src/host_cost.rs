//! The host's cost of a warm launch, beside raw wgpu making the same dispatches.
//!
//! Both add 1,024 floats, alternating between two outputs so that every dispatch binds anew, and
//! both submit every 256 dispatches. Only the time to queue and submit is counted.

use std::error::Error;
use std::time::Instant;

use tensor_core::prelude::*;

use crate::measure::median;

const LENGTH: usize = 1024;
/// Few enough that neither side has to wait for the GPU.
const LAUNCHES: usize = 2048;
const BATCH: usize = 256;
const ROUNDS: usize = 41;

#[kernel]
fn add<N>(
    a: &Tensor<Line<f32, 4>, (N,)>,
    b: &Tensor<Line<f32, 4>, (N,)>,
    #[each] sum: &mut Tensor<Line<f32, 4>, (N,)>,
) {
    sum.write(a[sum.index()] + b[sum.index()]);
}

pub fn report(device: &Device, json: bool) -> Result<(), Box<dyn Error>> {
    let zeros = || Tensor::<f32, _>::zeros(device, (LENGTH,));
    let (a, b, mut sums, raw) = (zeros()?, zeros()?, [zeros()?, zeros()?], Raw::new()?);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let mut launch_all = || {
        (0..LAUNCHES).try_for_each(|launch| add::launch(&a, &b, &mut sums[launch % 2]))?;
        device.flush()
    };
    for _ in 0..ROUNDS {
        let start = Instant::now();
        launch_all()?;
        ours.push(start.elapsed().as_secs_f64());
        device.sync()?;

        let start = Instant::now();
        (0..LAUNCHES / BATCH).for_each(|_| raw.submit_batch());
        theirs.push(start.elapsed().as_secs_f64());
        raw.device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    let [ours, theirs] = [ours, theirs].map(|times| 1e3 * median(times) / LAUNCHES as f64);
    let counted = [
        allocation_counter::measure(|| drop(launch_all())),
        allocation_counter::measure(|| (0..LAUNCHES / BATCH).for_each(|_| raw.submit_batch())),
    ];
    let [allocations, wgpu_allocations] = counted.map(|counts| counts.count_total as f64 / LAUNCHES as f64);
    if json {
        println!(
            r#"{{"case": "host_cost", "ms": {ours:.6}, "wgpu_ms": {theirs:.6}, "allocations": {allocations:.2}, "wgpu_allocations": {wgpu_allocations:.2}}}"#
        );
    } else {
        println!(
            "host_cost: {:.2} us a launch, {:.2} times raw wgpu's {:.2} us",
            1e3 * ours,
            ours / theirs,
            1e3 * theirs
        );
        println!("host_cost: {allocations:.2} allocations a launch, and raw wgpu makes {wgpu_allocations:.2}");
    }
    Ok(())
}

struct Raw {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    bind_groups: [wgpu::BindGroup; 2],
}

impl Raw {
    /// The same shader, with its parameters written once.
    fn new() -> Result<Self, Box<dyn Error>> {
        let mut instance = wgpu::InstanceDescriptor::new_without_display_handle();
        instance.flags = wgpu::InstanceFlags::empty();
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(wgpu::Instance::new(instance.with_env()).request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let source = wgpu::ShaderSource::Wgsl(tensor_core::wgsl::<add, ()>()?.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: 4 * LENGTH as u64,
                usage,
                mapped_at_creation: false,
            })
        };
        let params = buffer(wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST);
        queue.write_buffer(&params, 0, [LENGTH as u32 / 4, 0, LENGTH as u32].map(u32::to_le_bytes).as_flattened());
        let [a, b, first, second] = [wgpu::BufferUsages::STORAGE; 4].map(buffer);
        let bind_groups = [first, second].map(|sum| {
            let entry = |(binding, buffer): (u32, _)| wgpu::BindGroupEntry {
                binding,
                resource: wgpu::Buffer::as_entire_binding(buffer),
            };
            let entries: Vec<_> = (0..).zip([&params, &a, &b, &sum]).map(entry).collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &entries,
            })
        });
        Ok(Self { device, queue, pipeline, bind_groups })
    }

    fn submit_batch(&self) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        for launch in 0..BATCH {
            pass.set_bind_group(0, &self.bind_groups[launch % 2], &[]);
            pass.dispatch_workgroups(1, 1, 1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}
