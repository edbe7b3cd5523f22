//! Describes tensors to TMA, Hopper's engine for copies.

use std::ffi::c_uint;

use super::driver::{Driver, Pointer, Status};
use super::ptx::MAP_BYTES;
use crate::ir::streams::TensorMap;

/// `CUtensorMap`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(128))]
pub struct Encoded([u8; MAP_BYTES]);

/// `cuTensorMapEncodeTiled`.
pub type Encode = unsafe extern "system" fn(
    map: *mut Encoded,
    element: c_uint,
    rank: c_uint,
    start: Pointer,
    extents: *const u64,
    strides: *const u64,
    box_sizes: *const c_uint,
    box_steps: *const c_uint,
    interleave: c_uint,
    swizzle: c_uint,
    promotion: c_uint,
    fill: c_uint,
) -> Status;

const MOST_AXES: usize = 5;
/// It fetches 256 bytes at a time into the second level of cache.
const PROMOTION: c_uint = 3;

/// For a launch with these `words`. No map can be empty, so an empty tensor's has one element of
/// `zeros`.
pub fn encode(
    driver: &Driver,
    map: &TensorMap,
    words: &[u32],
    [tensor, zeros]: [Pointer; 2],
) -> Result<Encoded, Status> {
    let element_bytes = u64::from(map.tile.element_bytes());
    let mut start = tensor + map.offset.value(words) * element_bytes;
    // The stride of an axis with one position may be anything, but the driver wants it aligned.
    let (mut extents, mut strides) = ([1; MOST_AXES], [16; MOST_AXES]);
    for (axis, [extent, stride]) in map.axes.iter().enumerate() {
        extents[axis] = extent.value(words);
        if extents[axis] > 1 {
            strides[axis] = stride.value(words) * element_bytes;
        }
    }
    if extents.contains(&0) {
        (start, extents, strides) = (zeros, [1; MOST_AXES], [16; MOST_AXES]);
    }
    let sizes = [map.tile.box_steps(), map.tile.fetched_lines(), 1, 1, 1];
    let mut encoded = Encoded([0; MAP_BYTES]);
    let encode = driver.encode_map.ok_or(Status::NOT_SUPPORTED)?;
    // SAFETY: each array has a figure for each axis, and it writes one map.
    let status = unsafe {
        encode(
            &mut encoded,
            // Unsigned integers of 16 and 32 bits are types 1 and 2.
            element_bytes.ilog2(),
            map.axes.len() as c_uint,
            start,
            extents.as_ptr(),
            strides[1..].as_ptr(),
            sizes.as_ptr(),
            [1; MOST_AXES].as_ptr(),
            0,
            map.tile.line_bytes().ilog2() - 4,
            PROMOTION,
            0,
        )
    };
    if status == Status::SUCCESS {
        Ok(encoded)
    } else {
        Err(status)
    }
}
