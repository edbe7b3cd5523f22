// Kernel `centre_blocks`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    M: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> x: array<f32>;

@compute @workgroup_size(32)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
    @builtin(subgroup_id) rs_subgroup_id: u32,
    @builtin(subgroup_invocation_id) rs_lane_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    let subgroup_id = clamp(rs_subgroup_id, 0u, 0u);
    let lane_id = clamp(rs_lane_id, 0u, 31u);
    if workgroup_id < params.grid_size {
        let t = rs_div_ceil(params.N, 16u);
        let t_1 = (workgroup_id / t) * 2u;
        let t_2 = (workgroup_id % t) * 16u;
        let t_3 = params.M - t_1;
        workgroupBarrier();
        let t_4 = (subgroup_id * 32u) + lane_id;
        let t_5 = (t_4 / 16u) % 2u;
        let t_6 = t_4 % 16u;
        let t_7 = t_6 < min(params.N - t_2, 16u);
        let t_8 = t_1 + t_5;
        let t_9 = t_2 + t_6;
        let t_10 = (((t_5 < min(t_3, 2u)) & t_7) & (t_8 < params.M)) & (t_9 < params.N);
        let t_11 = (t_8 * params.N) + t_9;
        var x_item = f32();
        if t_10 {
            x_item = x[t_11];
        }
        let t_12 = rs_max(bitcast<f32>(rs_opaque(0xff800000u)), select(bitcast<f32>(rs_opaque(0xff800000u)), x_item, t_7));
        let t_13 = subgroupShuffleXor(bitcast<u32>(t_12), 1u);
        let t_14 = rs_max(t_12, bitcast<f32>(t_13));
        let t_15 = subgroupShuffleXor(bitcast<u32>(t_14), 2u);
        let t_16 = rs_max(t_14, bitcast<f32>(t_15));
        let t_17 = subgroupShuffleXor(bitcast<u32>(t_16), 4u);
        let t_18 = rs_max(t_16, bitcast<f32>(t_17));
        let t_19 = subgroupShuffleXor(bitcast<u32>(t_18), 8u);
        storageBarrier();
        workgroupBarrier();
        if t_10 {
            x[t_11] = x_item - rs_max(t_18, bitcast<f32>(t_19));
        }
    }
}

fn rs_div_ceil(x: u32, y: u32) -> u32 {
    let t = (x / y) + u32(!((x % y) == 0u));
    return t;
}

fn rs_is_nan(x: f32) -> bool {
    let t = 0x7f800000u < (bitcast<u32>(x) & 0x7fffffffu);
    return t;
}

fn rs_max(x: f32, y: f32) -> f32 {
    let t = select(select(max(x, y), x, rs_is_nan(y)), y, rs_is_nan(x));
    return t;
}

fn rs_opaque(word: u32) -> u32 {
    return word;
}
