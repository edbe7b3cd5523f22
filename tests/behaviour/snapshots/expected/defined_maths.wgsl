// Kernel `harmonic`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> x: array<f32>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    let t = (workgroup_id * 256u) + local_id;
    if t < params.grid_size {
        let x_item = x[t];
        x[t] = rs_divide(2.0f, rs_max(x_item, 1.0f));
    }
}

fn rs_divide(x: f32, y: f32) -> f32 {
    var bits: u32;
    let t = bitcast<u32>(x);
    let t_1 = t & 0x7fffffffu;
    let t_2 = max(countLeadingZeros(t_1), 8u) - 8u;
    let t_3 = max(t_1 >> 23u, 1u);
    let t_4 = ((t_1 << t_2) & 0x7fffffu) | 0x800000u;
    let t_5 = bitcast<u32>(y);
    let t_6 = t_5 & 0x7fffffffu;
    let t_7 = max(countLeadingZeros(t_6), 8u) - 8u;
    let t_8 = max(t_6 >> 23u, 1u);
    let t_9 = ((t_6 << t_7) & 0x7fffffu) | 0x800000u;
    let t_10 = t_4 < t_9;
    let t_11 = rs_fast_recip(bitcast<f32>(t_9 + 0x3f000000u));
    let t_12 = u32((bitcast<f32>(t_4 + 0x3f000000u) * t_11) * select(8388608.0f, 16777216.0f, t_10));
    let t_13 = i32(select(t_4 << 23u, t_4 << 24u, t_10) - (t_12 * t_9));
    let t_14 = i32(floor((f32(t_13) * t_11) * 1.1920929e-7f));
    let t_15 = t_12 + u32(t_14);
    let t_16 = i32(t_9);
    let t_17 = t_13 - (t_14 * t_16);
    let t_18 = t_17 * 2i;
    let t_19 = ((i32(t_3 - t_2) - i32(t_8 - t_7)) + 127i) - i32(t_10);
    let t_20 = min(t_19, 255i);
    bits = min(((u32(t_20 - 1i) << 23u) + (t_15 + u32((t_16 < t_18)))), 0x7f800000u);
    let t_21 = (0x7f7fffffu <= (t_1 - 1u)) | (0x7f7fffffu <= (t_6 - 1u));
    if t_21 | (t_19 < 1i) {
        let t_22 = t_17 < 0i;
        let t_23 = (((t_15 - u32(t_22)) + u32(t_16 <= t_17)) << 1u) | u32(!((t_17 == 0i) | (t_17 == t_16)));
        let t_24 = min(u32(2i - t_19), 27u);
        let t_25 = (1u << t_24) >> 1u;
        bits = select(((t_23 + (t_25 - 1u)) + ((t_23 >> t_24) & 1u)) >> t_24, select(select(0u, 0x7f800000u, (t_6 < t_1)), 0x7fc00000u, ((0x7f800000u < max(t_1, t_6)) | (t_1 == t_6))), t_21);
    }
    let t_26 = bitcast<f32>(bits | ((t ^ t_5) & 0x80000000u));
    return t_26;
}

fn rs_fast_recip(x: f32) -> f32 {
    let t = 1.0f / x;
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
