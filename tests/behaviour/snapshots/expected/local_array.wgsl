// Kernel `look_up`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> x: array<u32>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    var table: array<u32, 3>;
    table[0u] = 2u;
    table[1u] = 3u;
    table[2u] = 5u;
    let t = (workgroup_id * 256u) + local_id;
    if t < params.grid_size {
        let x_item = x[t];
        let t_1 = table[x_item % 3u];
        x[t] = t_1;
    }
}
