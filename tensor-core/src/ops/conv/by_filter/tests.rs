//! How the sum is shared out.

use super::share_of;

#[test]
fn parts_fill_whole_waves() {
    let slots = 264;
    for tiles in [1, 9, 18, 72, 100, 288] {
        let turns = 50_000;
        let share = share_of(turns, tiles, slots, 3);
        let waves = (tiles * turns.div_ceil(share)).div_ceil(slots);
        let used = (tiles * turns) as f64 / (waves * slots * share) as f64;
        assert!(used > 0.93, "{tiles} tiles use {used} of the device");
    }
}

#[test]
fn a_sum_is_not_split_for_nothing() {
    assert_eq!(share_of(7, 1, 264, 3), 7);
    assert_eq!(share_of(1000, 264 * 20, 264, 3), 1000);
}
