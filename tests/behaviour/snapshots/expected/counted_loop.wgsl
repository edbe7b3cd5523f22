// Kernel `row_sums`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    M: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    var total: f32;
    let m = (workgroup_id * 256u) + local_id;
    if m < params.grid_size {
        total = 0.0f;
        for (var n = 0u; n < params.N; n++) {
            let x_item = x[(m * params.N) + n];
            total = total + x_item;
        }
        y[m] = total;
    }
}
