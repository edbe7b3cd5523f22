//! How many workgroups fit a multiprocessor's registers at once.
//!
//! Left alone, the driver may give a kernel 130 registers where 128 would do, and halve that number.

/// Each of a multiprocessor's four parts has this many registers for each lane.
const REGISTERS: u32 = 512;
const PARTS: u32 = 4;
/// They are handed out in multiples of this.
const GRAIN: u32 = 8;
/// This many warps hide a multiprocessor's waits well enough.
const AMPLE_WARPS: u32 = 16;

/// One more workgroup than fit now, if few do, and an eighth fewer `registers` would make room.
pub fn within_reach(registers: u32, workgroup_size: u32) -> Option<u32> {
    let warps = workgroup_size.div_ceil(32);
    let resident = REGISTERS / registers.max(1).next_multiple_of(GRAIN) * PARTS / warps;
    let allowed = REGISTERS / ((resident + 1) * warps).div_ceil(PARTS) / GRAIN * GRAIN;
    (resident * warps < AMPLE_WARPS && 8 * allowed >= 7 * registers).then_some(resident + 1)
}

#[cfg(test)]
mod tests {
    use super::within_reach;

    #[test]
    fn only_a_near_miss_of_a_scarce_step_is_worth_another_try() {
        for (registers, workgroup_size, expected) in [
            (130, 256, Some(2)),
            (146, 256, Some(2)),
            (147, 256, None),
            (128, 256, None),
            (170, 128, Some(3)),
            (136, 128, Some(4)),
            (66, 256, None),
            (64, 1024, None),
            (0, 1, None),
        ] {
            assert_eq!(
                within_reach(registers, workgroup_size),
                expected,
                "{registers}"
            );
        }
    }
}
