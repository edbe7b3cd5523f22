//! Stand-ins for what a browser's driver gets wrong, mostly built-ins that WGSL leaves loose.

use crate::element::ElementType;
use crate::ir::{Function, Type, UnaryOp};
use crate::passes::maths::Defined;

/// SwiftShader makes an infinity of NaN.
const EXP: &str = "(x: f32) -> f32 {
    return select(exp(x), x, (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u);
}";
const EXP2: &str = "(x: f32) -> f32 {
    return select(exp2(x), x, (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u);
}";

/// SwiftShader rounds twice from 2³¹ on. Here both parts are exact, so only their sum rounds.
const FROM_U32: &str = "(x: u32) -> f32 {
    return (f32(x >> 16u) * 65536.0f) + f32(x & 0xffffu);
}";

/// SwiftShader makes NaN of an infinity.
const PACK_F16: &str = "(low: f32, high: f32) -> u32 {
    let bits = bitcast<vec2<u32>>(vec2(low, high));
    let size = bits & vec2(0x7fffffffu);
    let is_finite = size < vec2(0x7f800000u);
    let signs = (bits >> vec2(16u)) & vec2(0x8000u);
    let special = signs | select(vec2(0x7c00u), vec2(0x7e00u), size > vec2(0x7f800000u));
    let rest = select(special, vec2(0u), is_finite);
    return pack2x16float(select(vec2(0.0f), vec2(low, high), is_finite)) | rest.x | (rest.y << 16u);
}";

/// With a branch in it, SwiftShader takes minutes to compile a few dozen checks in a row.
pub const CHECK: &str = "
fn rs_check(ok: bool, site: u32, index: u32, bound: u32) {
    fault = select(fault, vec3(site + 1u, index, bound), !ok & (fault.x == 0u));
}";

/// The name of the function that stands in for `operation`, and its source from there on.
pub fn mend(operation: Defined) -> Option<(&'static str, &'static str)> {
    Some(match operation {
        Defined::Function(Function::Exp) => ("rs_mended_exp", EXP),
        Defined::Function(Function::Exp2) => ("rs_mended_exp2", EXP2),
        Defined::Unary(UnaryOp::Cast(ElementType::F32), Type::U32) => ("rs_from_u32", FROM_U32),
        Defined::Pack(ElementType::F16) => ("rs_pack_f16", PACK_F16),
        _ => return None,
    })
}
