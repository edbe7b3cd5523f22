// Kernel `centre`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> x: array<f32>;

@compute @workgroup_size(32)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    if workgroup_id < params.grid_size {
        let t = (workgroup_id * 32u) + local_id;
        let t_1 = t < params.N;
        var mine = f32();
        if t_1 {
            mine = x[t];
        }
        let t_2 = subgroupShuffleXor(bitcast<u32>(mine), 1u);
        let t_3 = subgroupAdd(mine);
        if t_1 {
            x[t] = bitcast<f32>(t_2) - (t_3 * 0.03125f);
        }
    }
}
