//! The kernels that scan an axis, in parts.
//!
//! With `TOTALS`, each writes only the total of every part. Without, it writes the scan itself, and
//! `carries` has the scan of those totals. An earlier operand always stays on the left.

use super::Associative;
use crate::lang::subgroup_shuffle_up;
use crate::prelude::*;

pub const WORKGROUP: usize = 256;
/// The elements in one access to a row.
pub const LINE: usize = 4;
/// The lines that an invocation loads before it needs the first.
const LINES: usize = 4;
/// The elements of a row that an invocation holds in one step.
pub const HELD: usize = LINE * LINES;
/// The elements of a column that an invocation loads in one step.
pub const BATCH: usize = 16;
/// The doublings that span the largest subgroup.
const DOUBLINGS: u32 = 7;

/// Scans contiguous rows. A team of `2^team_bits` invocations takes `steps` steps over a part of one.
///
/// A *band* is the members of a team that share a subgroup. It holds one run of the row, as `LINES`
/// stripes with a line for each member, so that every access is coalesced.
#[kernel(workgroup = WORKGROUP)]
pub fn scan_rows<
    const TOTALS: bool,
    Op: Associative<W>,
    W: Element,
    E: Element,
    Out: Element,
    Groups,
    Parts,
    Rows,
    Len,
    Written,
    One,
>(
    op: Op,
    team_bits: u32,
    steps: u32,
    #[tile(1, 1)] grid: (Groups, Parts),
    #[strided] x: &Tensor<E, (Rows, Len)>,
    carries: Option<&Tensor<W, (Rows, Parts, One)>>,
    #[scatter]
    #[strided]
    y: &mut Tensor<Out, (Rows, Written)>,
) {
    let (group, turn) = grid.origin();
    // The totals are found backwards, so that the scan starts on what is still in the cache.
    let part = if TOTALS { Parts - 1 - turn } else { turn };
    let team = 1u32 << team_bits;
    let band = team.min(subgroup_size());
    let row = group * (WORKGROUP as u32 >> team_bits) + (local_id() >> team_bits);
    let member = local_id() & (team - 1);
    let lane = member & (band - 1);

    let mut carry = op.identity();
    if let Some(carries) = carries {
        carry = carries.get_or((row, part.wrapping_sub(1), 0), carry);
    }
    for step in 0..steps {
        let first = ((part * steps + step) * team + member - lane) * LINES as u32 + lane;
        let mut lines = [op.identity().splat::<LINE>(); LINES];
        #[unroll]
        for stripe in 0..LINES as u32 {
            lines[stripe] = x.line::<LINE>((row, first + stripe * band)).cast::<W>();
        }
        let len = select(row < Rows, Len, 0);
        let mut totals = [op.identity(); LINES];
        #[unroll]
        for stripe in 0..LINES as u32 {
            #[unroll]
            for item in 0..LINE as u32 {
                let exists = (first + stripe * band) * (LINE as u32) + item < len;
                let value = select(exists, lines[stripe][item], op.identity());
                totals[stripe] = if item == 0 {
                    value
                } else {
                    op.combine(totals[stripe], value)
                };
                lines[stripe][item] = totals[stripe];
            }
        }

        let (before_line, band_total) = scan_band(op, totals, band, lane);
        let (before_band, team_total) = scan_team(op, band_total, team, band);
        let start = op.combine(carry, before_band);
        carry = op.combine(carry, team_total);
        if !TOTALS {
            #[unroll]
            for stripe in 0..LINES as u32 {
                let before = op.combine(start, before_line[stripe]);
                let mut line = lines[stripe];
                #[unroll]
                for item in 0..LINE as u32 {
                    line[item] = op.combine(before, line[item]);
                }
                if row < Rows {
                    y.write_line((row, first + stripe * band), line.cast::<Out>());
                }
            }
        }
    }
    if TOTALS && member == 0 && row < Rows && part < Written {
        y[(row, part)] = converted::<W, Out>(carry);
    }
}

/// From the total of each of this invocation's lines, gives the total of the band's run before each
/// line, and that of the whole run. It is a Kogge-Stone scan of each stripe.
#[device_fn]
fn scan_band<Op: Associative<W>, W: Element>(
    op: Op,
    mut totals: [W; LINES],
    band: u32,
    lane: u32,
) -> ([W; LINES], W) {
    #[unroll]
    for doubling in 0..DOUBLINGS {
        let distance = 1u32 << doubling;
        if distance < subgroup_size() && distance < band {
            #[unroll]
            for stripe in 0..LINES {
                let earlier = subgroup_shuffle_up(totals[stripe], distance);
                if lane >= distance {
                    totals[stripe] = op.combine(earlier, totals[stripe]);
                }
            }
        }
    }
    let mut before = totals;
    let mut total = op.identity();
    #[unroll]
    for stripe in 0..LINES {
        let earlier = subgroup_shuffle_up(totals[stripe], 1);
        before[stripe] = op.combine(total, select(lane > 0, earlier, op.identity()));
        total = op.combine(
            total,
            subgroup_shuffle(totals[stripe], lane_id() | (band - 1)),
        );
    }
    (before, total)
}

/// From the total of each band, gives that of the team's earlier bands, and that of them all.
#[device_fn]
fn scan_team<Op: Associative<W>, W: Element>(op: Op, own: W, team: u32, band: u32) -> (W, W) {
    let mut totals = Shared::<W, WORKGROUP>::new();
    let band_bits = band.trailing_zeros();
    let mine = local_id() >> band_bits;
    if local_id() & (band - 1) == 0 {
        totals[mine % WORKGROUP as u32] = own;
    }
    barrier();
    let bands = team >> band_bits;
    let first = mine & !(bands - 1);
    let mut before = op.identity();
    let mut total = op.identity();
    for other in 0..bands {
        before = select(first + other == mine, total, before);
        total = op.combine(total, totals[(first + other) % WORKGROUP as u32]);
    }
    // The next step would otherwise overwrite `totals` while others still read it.
    barrier();
    (before, total)
}

/// Scans the middle axis. An invocation takes `steps` steps down a part of one column, and its
/// neighbours take the neighbouring columns.
#[kernel]
pub fn scan_columns<
    const TOTALS: bool,
    Op: Associative<W>,
    W: Element,
    E: Element,
    Out: Element,
    Outer,
    Parts,
    Inner,
    Len,
    Written,
>(
    op: Op,
    steps: u32,
    #[each] grid: (Outer, Parts, Inner),
    x: &Tensor<E, (Outer, Len, Inner)>,
    carries: Option<&Tensor<W, (Outer, Parts, Inner)>>,
    #[scatter] y: &mut Tensor<Out, (Outer, Written, Inner)>,
) {
    let (outer, part, inner) = grid.index();
    let part = part as u32;
    let mut total = op.identity();
    if let Some(carries) = carries {
        total = carries.get_or((outer, part.wrapping_sub(1), inner), total);
    }
    let filler = converted::<W, E>(op.identity());
    for step in 0..steps {
        let first = (part * steps + step) * BATCH as u32;
        let mut batch = [filler; BATCH];
        #[unroll]
        for item in 0..BATCH as u32 {
            batch[item] = x.get_or((outer, first + item, inner), filler);
        }
        // Scanning a batch by itself first keeps a long sum accurate.
        let start = total;
        let mut within = op.identity();
        #[unroll]
        for item in 0..BATCH as u32 {
            within = op.combine(within, converted::<E, W>(batch[item]));
            total = op.combine(start, within);
            if !TOTALS && first + item < Written {
                y[(outer, first + item, inner)] = converted::<W, Out>(total);
            }
        }
    }
    if TOTALS && part < Written {
        y[(outer, part, inner)] = converted::<W, Out>(total);
    }
}

/// As `as`, for elements that may be `bool`.
#[device_fn]
fn converted<From: Element, To: Element>(value: From) -> To {
    Line::<From, 1>::splat(value).cast::<To>()[0]
}
