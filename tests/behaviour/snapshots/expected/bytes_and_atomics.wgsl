// Kernel `histogram`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<u32>;
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    let t = (workgroup_id * 256u) + local_id;
    if t < params.grid_size {
        let x_item = x[t / 4u];
        var earlier = u32();
        earlier = atomicAdd(&counts[extractBits(x_item >> ((t % 4u) * 8u), 0u, 8u) % 16u], 1u);
    }
}
