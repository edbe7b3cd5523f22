// Kernel `find`, written by tensor-core.

struct Params {
    grid_size: u32,
    fault_slot: u32,
    M: u32,
    N: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<u32>;
@group(0) @binding(2) var<storage, read_write> y: array<u32>;
@group(0) @binding(3) var<storage, read_write> faults: array<atomic<u32>>;

// This invocation's first fault: the site plus one, the index and the bound.
var<private> fault: vec3<u32>;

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

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) grid_position: vec3<u32>,
    @builtin(num_workgroups) grid_extent: vec3<u32>,
    @builtin(local_invocation_index) local_id: u32,
) {
    let workgroup_id = grid_position.y * grid_extent.x + grid_position.x;
    var place: u32;
    let t = (workgroup_id * 256u) + local_id;
    if t < params.grid_size {
        place = 0u;
        loop {
            let t_1 = fault.x != 0u;
            if t_1 {
                break;
            }
            let t_2 = place;
            let t_3 = t_2 < params.M;
            rs_check(t_3, 1u, t_2, params.M); // line 45
            var x_item = u32();
            if t_3 {
                x_item = x[t_2];
            }
            let y_item = y[t];
            if !(x_item == y_item) {
                place = t_2 + 1u;
            }
            else {
                break;
            }
        }
        y[t] = place;
    }
    rs_report_fault();
}
