// Kernel `scale`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    factor: f32,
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
    let t = (workgroup_id * 256u) + local_id;
    if t < params.grid_size {
        let x_item = x[t];
        x[t] = pack2x16float(vec2<f32>(rs_round_to_f16(unpack2x16float(x_item)[0] * params.factor), rs_round_to_f16(unpack2x16float(x_item)[1] * params.factor)));
    }
}

fn rs_copysign(x: f32, y: f32) -> f32 {
    let t = bitcast<f32>((bitcast<u32>(x) & 0x7fffffffu) | (bitcast<u32>(y) & 0x80000000u));
    return t;
}

fn rs_is_nan(x: f32) -> bool {
    let t = 0x7f800000u < (bitcast<u32>(x) & 0x7fffffffu);
    return t;
}

fn rs_round_to_f16(x: f32) -> f32 {
    let t = bitcast<u32>(x) & 0x7fffffffu;
    let t_1 = abs(x) * 16777216.0f;
    let t_2 = select(((t + 4095u) + ((t >> 13u) & 1u)) & 0xffffe000u, bitcast<u32>(round(t_1) * 5.9604645e-8f) & 0x7fffffffu, (t < 0x38800000u));
    let t_3 = select(rs_copysign(bitcast<f32>(select(0x7f800000u, t_2, (t_2 < 0x47800000u))), x), x, rs_is_nan(x));
    return t_3;
}
