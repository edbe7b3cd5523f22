// Kernel `reverse`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
var<workgroup> block: array<f32, 64>;

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    for (var rs_item = local_id; rs_item < 64u; rs_item += 64u) { block[rs_item] = f32(); }
    workgroupBarrier();
    if workgroup_id < params.grid_size {
        let t = (workgroup_id * 64u) + local_id;
        let t_1 = t < params.N;
        var x_item = f32();
        if t_1 {
            x_item = x[t];
        }
        block[local_id] = x_item;
        workgroupBarrier();
        let block_item = block[63u - local_id];
        if t_1 {
            y[t] = block_item;
        }
    }
}
