// Kernel `square`, written by tensor-core.
enable f16;
enable wgpu_cooperative_matrix;
diagnostic(off, derivative_uniformity);

struct Params {
    grid_size: u32,
    fault_slot: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<u32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
var<workgroup> input: array<f16, 256>;
var<workgroup> output: array<f32, 256>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
    @builtin(subgroup_id) rs_subgroup_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    let subgroup_id = clamp(rs_subgroup_id, 0u, 7u);
    for (var rs_item = local_id; rs_item < 256u; rs_item += 256u) { input[rs_item] = f16(); }
    for (var rs_item = local_id; rs_item < 256u; rs_item += 256u) { output[rs_item] = f32(); }
    workgroupBarrier();
    if workgroup_id < params.grid_size {
        let x_item = x[local_id / 2u];
        input[local_id] = bitcast<vec2<f16>>(x_item >> ((local_id % 2u) * 16u))[0];
        workgroupBarrier();
        if subgroup_id == 0u {
            let t = coopLoadT<coop_mat16x16<f16, A>>(&input[0u / 1u], 16u);
            let t_1 = coopLoadT<coop_mat16x16<f16, B>>(&input[0u / 1u], 16u);
            let t_2 = coopMultiplyAdd(t, t_1, coop_mat16x16<f32, C>());
            coopStoreT(t_2, &output[0u / 1u], 16u);
        }
        workgroupBarrier();
        let output_item = output[local_id];
        y[(workgroup_id * 256u) + local_id] = output_item;
    }
}
