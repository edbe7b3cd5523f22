// One function to a paragraph. NaN is always tested by its bits, which no driver optimises away.

fn rs_check(ok: bool, site: u32, index: u32, bound: u32) {
    if !ok && fault.x == 0u {
        fault = vec3(site + 1u, index, bound);
    }
}

// The first invocation to get here writes the launch's report.
fn rs_report_fault() {
    if fault.x != 0u {
        let report = params.fault_slot * 4u;
        if atomicExchange(&faults[report], 1u) == 0u {
            atomicStore(&faults[report + 1u], fault.x - 1u);
            atomicStore(&faults[report + 2u], fault.y);
            atomicStore(&faults[report + 3u], fault.z);
        }
    }
}

fn rs_float(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}

fn rs_magnitude(x: f32) -> u32 {
    return bitcast<u32>(x) & 0x7fffffffu;
}

fn rs_is_nan(x: f32) -> bool {
    return rs_magnitude(x) > 0x7f800000u;
}

fn rs_with_sign(magnitude: f32, sign: f32) -> f32 {
    return bitcast<f32>(rs_magnitude(magnitude) | (bitcast<u32>(sign) & 0x80000000u));
}

fn rs_ordered(a: f32, b: f32) -> bool {
    return max(rs_magnitude(a), rs_magnitude(b)) <= 0x7f800000u;
}

fn rs_eq(a: f32, b: f32) -> bool {
    return (a == b) & rs_ordered(a, b);
}

fn rs_lt(a: f32, b: f32) -> bool {
    return (a < b) & rs_ordered(a, b);
}

fn rs_le(a: f32, b: f32) -> bool {
    return (a <= b) & rs_ordered(a, b);
}

fn rs_min(a: f32, b: f32) -> f32 {
    return select(select(min(a, b), a, rs_is_nan(b)), b, rs_is_nan(a));
}

fn rs_max(a: f32, b: f32) -> f32 {
    return select(select(max(a, b), a, rs_is_nan(b)), b, rs_is_nan(a));
}

// A GPU multiplies by the reciprocal, which for a huge divisor would be flushed to zero.
fn rs_divide(a: f32, b: f32) -> f32 {
    let scale = select(1.0, 0.25, abs(b) > 8.5e37);
    return (a * scale) / (b * scale);
}

fn rs_to_i32(x: f32) -> i32 {
    let inside = i32(clamp(x, -2147483648.0, 2147483520.0));
    return select(select(inside, 2147483647i, x >= 2147483648.0), 0i, rs_is_nan(x));
}

fn rs_to_u32(x: f32) -> u32 {
    let inside = u32(clamp(x, 0.0, 4294967040.0));
    return select(select(inside, 4294967295u, x >= 4294967296.0), 0u, rs_is_nan(x));
}

fn rs_div_ceil(a: u32, b: u32) -> u32 {
    return a / b + u32(a % b != 0u);
}

// Vulkan leaves `%` of negative numbers undefined.
fn rs_rem_i32(a: i32, b: i32) -> i32 {
    return a - a / b * b;
}

fn rs_pow(base: u32, exponent: u32) -> u32 {
    var product = 1u;
    var square = base;
    for (var rest = exponent; rest != 0u; rest >>= 1u) {
        product *= select(1u, square, (rest & 1u) == 1u);
        square *= square;
    }
    return product;
}

fn rs_pack_bytes(bytes: vec4<u32>) -> u32 {
    let placed = (bytes & vec4(255u)) << vec4(0u, 8u, 16u, 24u);
    return (placed.x | placed.y) | (placed.z | placed.w);
}

// Rounds on the bits, because drivers drop a conversion to f16 and back.
fn rs_round_to_f16(x: f32) -> f32 {
    let bits = rs_magnitude(x);
    let normal = (bits + 0xfffu + ((bits >> 13u) & 1u)) & 0xffffe000u;
    let subnormal = bitcast<u32>(round(abs(x) * 16777216.0) * 5.9604645e-8);
    let finite = select(normal, subnormal, bits < 0x38800000u);
    let rounded = select(min(finite, 0x47800000u), 0x7f800000u, finite >= 0x47800000u);
    return select(rs_with_sign(bitcast<f32>(rounded), x), x, rs_is_nan(x));
}

fn rs_round_to_bf16(x: f32) -> f32 {
    let bits = bitcast<u32>(x);
    let rounded = bits + 0x7fffu + ((bits >> 16u) & 1u);
    return bitcast<f32>(select(rounded, bits | 0x400000u, rs_is_nan(x)) & 0xffff0000u);
}

fn rs_pack_bf16(low: f32, high: f32) -> u32 {
    return (bitcast<u32>(rs_round_to_bf16(low)) >> 16u) | bitcast<u32>(rs_round_to_bf16(high));
}

fn rs_round(x: f32) -> f32 {
    let whole = trunc(x);
    return select(whole, whole + rs_with_sign(1.0, x), abs(x - whole) >= 0.5);
}

// Long division of the mantissas, which is exact.
fn rs_rem_f32(x: f32, y: f32) -> f32 {
    let a = rs_magnitude(x);
    let b = rs_magnitude(y);
    if a >= 0x7f800000u || b > 0x7f800000u || b < 0x800000u {
        return rs_float(0x7fc00000u);
    }
    if a < b {
        return x;
    }
    let divisor = (b & 0x7fffffu) | 0x800000u;
    var rest = ((a & 0x7fffffu) | 0x800000u) % divisor;
    for (var shift = (a >> 23u) - (b >> 23u); shift != 0u; shift -= min(shift, 8u)) {
        rest = (rest << min(shift, 8u)) % divisor;
    }
    return rs_with_sign(ldexp(f32(rest) * 1.1920929e-7, i32(b >> 23u) - 127), x);
}

// ln((1 + s) / (1 - s)), for |s| below 0.18.
fn rs_log_series(s: f32) -> f32 {
    let z = s * s;
    return s * (2.0 + z * (0.6666667 + z * (0.4 + z * (0.2857143 + z * 0.22222222))));
}

// The logarithm as `per_octave * exponent + per_nat * ln(mantissa)`, with the mantissa near 1.
fn rs_logarithm(x: f32, per_octave: f32, per_nat: f32) -> f32 {
    let bits = bitcast<u32>(x);
    let exponent = i32(bits - 0x3f3504f3u) >> 23u;
    let mantissa = bitcast<f32>(bits - (u32(exponent) << 23u));
    let result = per_octave * f32(exponent) + per_nat * rs_log_series((mantissa - 1.0) / (mantissa + 1.0));
    let special = select(select(0x7fc00000u, bits, bits == 0x7f800000u), 0xff800000u, rs_magnitude(x) < 0x800000u);
    return select(bitcast<f32>(special), result, bits - 0x800000u < 0x7f000000u);
}

fn rs_ln(x: f32) -> f32 {
    return rs_logarithm(x, 0.6931472, 1.0);
}

fn rs_log2(x: f32) -> f32 {
    return rs_logarithm(x, 1.0, 1.442695);
}

fn rs_log10(x: f32) -> f32 {
    return rs_logarithm(x, 0.30103, 0.4342945);
}

fn rs_ln_1p(x: f32) -> f32 {
    return select(rs_ln(1.0 + x), rs_log_series(x / (2.0 + x)), rs_magnitude(x) < 0x3e99999au);
}

fn rs_exp_m1(x: f32) -> f32 {
    let tail = 0.008333334 + x * (0.0013888889 + x * (0.0001984127 + x * 0.000024801588));
    let series = x * (1.0 + x * (0.5 + x * (0.16666667 + x * (0.041666668 + x * tail))));
    return select(exp(x) - 1.0, series, rs_magnitude(x) < 0x3f000000u);
}

fn rs_tanh(x: f32) -> f32 {
    let t = rs_exp_m1(-2.0 * abs(x));
    return select(rs_with_sign(t / (t + 2.0), x), x, rs_is_nan(x));
}

fn rs_cosh(x: f32) -> f32 {
    return exp(abs(x) - 0.6931472) + 0.5 * exp(-abs(x));
}

fn rs_sinh(x: f32) -> f32 {
    let t = rs_exp_m1(abs(x));
    return rs_with_sign(select(rs_cosh(x), 0.5 * (t + t / (t + 1.0)), rs_magnitude(x) < 0x41200000u), x);
}

fn rs_powf(x: f32, y: f32) -> f32 {
    if rs_magnitude(y) == 0u || bitcast<u32>(x) == 0x3f800000u {
        return 1.0;
    }
    let is_whole = trunc(y) == y;
    let is_negative = bitcast<u32>(x) - 0x80000001u < 0x7f7fffffu;
    if !rs_ordered(x, y) || (is_negative && !is_whole) {
        return rs_float(0x7fc00000u);
    }
    var size = 1.0;
    // Small whole powers are products, so that they are exact where they can be.
    if is_whole && y > 0.0 && y <= 16.0 {
        for (var factor = 0u; factor < u32(y); factor++) {
            size *= abs(x);
        }
    } else if rs_magnitude(x) != 0x3f800000u {
        size = exp2(y * rs_log2(abs(x)));
    }
    let is_odd = is_whole && abs(y) < 16777216.0 && (u32(abs(y)) & 1u) == 1u;
    return select(size, rs_with_sign(size, x), is_odd);
}

fn rs_cbrt(x: f32) -> f32 {
    let guess = exp2(log2(abs(x)) * 0.33333334);
    let root = guess + (abs(x) / (guess * guess) - guess) * 0.33333334;
    return select(x, rs_with_sign(root, x), rs_magnitude(x) - 0x800000u < 0x7f000000u);
}

fn rs_hypot(x: f32, y: f32) -> f32 {
    if rs_magnitude(x) == 0x7f800000u || rs_magnitude(y) == 0x7f800000u {
        return rs_float(0x7f800000u);
    }
    let high = bitcast<f32>(max(rs_magnitude(x), rs_magnitude(y)));
    let ratio = rs_divide(bitcast<f32>(min(rs_magnitude(x), rs_magnitude(y))), high);
    return select(high * sqrt(1.0 + ratio * ratio), high, rs_magnitude(high) < 0x800000u);
}

// The high word of a product, for `a` below 2^24.
fn rs_high_product(a: u32, b: u32) -> u32 {
    let middle = (a & 0xffffu) * (b >> 16u) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let rest = (a >> 16u) * (b & 0xffffu) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (rest >> 16u);
}

// The sine and cosine. The angle is reduced in integers, against the bits of 2 / pi, so that
// it keeps its precision at any size.
fn rs_sin_cos(x: f32) -> vec2<f32> {
    let bits = rs_magnitude(x);
    if bits >= 0x7f800000u {
        return vec2(rs_float(0x7fc00000u));
    }
    var angle = abs(x);
    var quadrant = 0u;
    if bits > 0x3f490fdbu {
        var digits = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
        let word = ((bits >> 23u) - 120u) / 32u;
        let shift = ((bits >> 23u) - 120u) % 32u;
        let upper = vec3(digits[word], digits[word + 1u], digits[word + 2u]) << vec3(shift);
        let window = upper | ((vec3(digits[word + 1u], digits[word + 2u], digits[word + 3u]) >> vec3(1u)) >> vec3(31u - shift));
        let mantissa = (bits & 0x7fffffu) | 0x800000u;
        let carried = rs_high_product(mantissa, window.z);
        let low = mantissa * window.y + carried;
        let high = mantissa * window.x + rs_high_product(mantissa, window.y) + u32(low < carried);
        quadrant = (high + 0x20000000u) >> 30u;
        let sign = u32(i32(high - (quadrant << 30u)) >> 31u);
        let size = f32((high - (quadrant << 30u)) ^ sign) + f32(low ^ sign) * 2.3283064e-10;
        angle = select(size, -size, sign != 0u) * 1.4629181e-9;
    }
    let z = angle * angle;
    let sine = angle + angle * z * (-0.16666667 + z * (0.008333334 + z * (-0.0001984127 + z * 0.0000027557319)));
    let cosine = 1.0 + z * (-0.5 + z * (0.041666668 + z * (-0.0013888889 + z * (0.000024801588 - z * 2.755732e-7))));
    let turned = select(vec2(sine, cosine), vec2(cosine, -sine), (quadrant & 1u) == 1u);
    return select(turned, -turned, (quadrant & 2u) == 2u) * vec2(rs_with_sign(1.0, x), 1.0);
}

fn rs_sin(x: f32) -> f32 {
    return rs_sin_cos(x).x;
}

fn rs_cos(x: f32) -> f32 {
    return rs_sin_cos(x).y;
}

fn rs_tan(x: f32) -> f32 {
    let both = rs_sin_cos(x);
    return both.x / both.y;
}

fn rs_atan2(y: f32, x: f32) -> f32 {
    let rise = rs_magnitude(y);
    let run = rs_magnitude(x);
    var ratio = rs_divide(bitcast<f32>(min(rise, run)), bitcast<f32>(max(rise, run)));
    ratio = select(select(ratio, 1.0, rise == run), 0.0, min(rise, run) == 0u);
    let is_steep = ratio > 0.41421357;
    let t = select(ratio, (ratio - 1.0) / (ratio + 1.0), is_steep);
    let z = t * t;
    let tail = 0.11111111 + z * (-0.09090909 + z * (0.07692308 + z * (-0.06666667 + z * 0.05882353)));
    var angle = select(0.0, 0.7853982, is_steep) + (t + t * z * (-0.33333334 + z * (0.2 + z * (-0.14285715 + z * tail))));
    angle = select(angle, 1.5707964 - angle, rise > run);
    angle = select(angle, 3.1415927 - angle, bitcast<u32>(x) != run);
    return select(rs_float(0x7fc00000u), rs_with_sign(angle, y), rs_ordered(x, y));
}

fn rs_atan(x: f32) -> f32 {
    return rs_atan2(x, 1.0);
}

// sqrt(1 - x * x), or NaN outside -1..=1.
fn rs_other_leg(x: f32) -> f32 {
    return select(rs_float(0x7fc00000u), sqrt((1.0 - x) * (1.0 + x)), rs_magnitude(x) <= 0x3f800000u);
}

fn rs_asin(x: f32) -> f32 {
    return rs_atan2(x, rs_other_leg(x));
}

fn rs_acos(x: f32) -> f32 {
    return rs_atan2(rs_other_leg(x), x);
}

fn rs_index(index: u32) -> u32 {
    return index;
}
