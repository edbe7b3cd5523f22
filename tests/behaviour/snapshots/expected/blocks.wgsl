// Kernel `centre_blocks`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    M: u32,
    N: u32,
    x_offset: u32,
    x_stride_0: u32,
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
    let t = (params.N / 4u) * 4u;
    if workgroup_id < params.grid_size {
        let t_1 = rs_div_ceil(t, 16u);
        let t_2 = workgroup_id / t_1;
        let t_3 = t_2 % 16u;
        let t_4 = t_2 - t_3;
        let t_5 = (t_3 * t_1) + (workgroup_id % t_1);
        let t_6 = max(min(rs_div_ceil(params.M, 2u) - t_4, 16u), 1u);
        let t_7 = (t_4 + (t_5 % t_6)) * 2u;
        let t_8 = (t_5 / t_6) * 16u;
        let t_9 = params.M - t_7;
        workgroupBarrier();
        let t_10 = (subgroup_id * 32u) + lane_id;
        let t_11 = (t_10 / 16u) % 2u;
        let t_12 = t_10 % 16u;
        let t_13 = t_12 < min(t - t_8, 16u);
        let t_14 = t_7 + t_11;
        let t_15 = t_8 + t_12;
        let t_16 = (((t_11 < min(t_9, 2u)) & t_13) & (t_14 < params.M)) & (t_15 < t);
        let t_17 = (params.x_offset + (t_14 * params.x_stride_0)) + t_15;
        var x_item = f32();
        if t_16 {
            x_item = x[t_17];
        }
        let t_18 = rs_max(bitcast<f32>(rs_opaque(0xff800000u)), select(bitcast<f32>(rs_opaque(0xff800000u)), x_item, t_13));
        let t_19 = subgroupShuffleXor(bitcast<u32>(t_18), 1u);
        let t_20 = rs_max(t_18, bitcast<f32>(t_19));
        let t_21 = subgroupShuffleXor(bitcast<u32>(t_20), 2u);
        let t_22 = rs_max(t_20, bitcast<f32>(t_21));
        let t_23 = subgroupShuffleXor(bitcast<u32>(t_22), 4u);
        let t_24 = rs_max(t_22, bitcast<f32>(t_23));
        let t_25 = subgroupShuffleXor(bitcast<u32>(t_24), 8u);
        storageBarrier();
        workgroupBarrier();
        if t_16 {
            x[t_17] = x_item - rs_max(t_24, bitcast<f32>(t_25));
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
