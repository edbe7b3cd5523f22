//! The host's cost of a warm launch, beside raw wgpu making the same dispatches.
//!
//! Both add 1,024 floats, alternating between two outputs so that every dispatch binds anew. Only the
//! time to queue and submit is counted. Raw wgpu submits every 256 dispatches, and so do we in a
//! stream. Just after a wait we submit more often, to start the GPU sooner, so that is timed apart.

use std::error::Error;
use std::time::Instant;

use tensor_core::prelude::*;

use crate::measure::median;

const LENGTH: usize = 1024;
/// Few enough that neither side has to wait for the GPU.
const LAUNCHES: usize = 2048;
/// The launches that come before those timed in a stream.
const LEAD: usize = 512;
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
    let mut launch = |count: usize| {
        (0..count).try_for_each(|launch| add::launch(&a, &b, &mut sums[launch % 2]))?;
        device.flush()
    };
    let dispatch = |count: usize| (0..count / BATCH).for_each(|_| raw.submit_batch());
    let [mut after_wait, mut in_stream, mut theirs] = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        for (times, lead) in [(&mut after_wait, 0), (&mut in_stream, LEAD)] {
            launch(lead)?;
            let start = Instant::now();
            launch(LAUNCHES)?;
            times.push(start.elapsed().as_secs_f64());
            device.sync()?;
        }
        dispatch(LEAD);
        let start = Instant::now();
        dispatch(LAUNCHES);
        theirs.push(start.elapsed().as_secs_f64());
        raw.device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    let [after_wait, ours, theirs] =
        [after_wait, in_stream, theirs].map(|times| 1e6 * median(times) / LAUNCHES as f64);
    launch(LEAD)?;
    let counts = [
        allocation_counter::measure(|| drop(launch(LAUNCHES))),
        allocation_counter::measure(|| dispatch(LAUNCHES)),
    ];
    let [allocations, wgpu_allocations] =
        counts.map(|counts| counts.count_total as f64 / LAUNCHES as f64);
    if json {
        print!(
            r#"{{"case": "host_cost", "us": {ours:.3}, "after_wait_us": {after_wait:.3}, "wgpu_us": {theirs:.3}, "#
        );
        println!(r#""allocations": {allocations:.2}, "wgpu_allocations": {wgpu_allocations:.2}}}"#);
    } else {
        println!(
            "host_cost: {ours:.2} us a launch, {after_wait:.2} after a wait, and {theirs:.2} for raw wgpu"
        );
        println!(
            "host_cost: {allocations:.2} allocations a launch, and {wgpu_allocations:.2} for raw wgpu"
        );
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
        let adapter =
            pollster::block_on(wgpu::Instance::new(instance.with_env()).request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let source = wgpu::ShaderSource::Wgsl(tensor_core::wgsl::<add, ()>()?.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source,
        });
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
        queue.write_buffer(
            &params,
            0,
            [LENGTH as u32 / 4, 0, LENGTH as u32]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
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
        Ok(Self {
            device,
            queue,
            pipeline,
            bind_groups,
        })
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
