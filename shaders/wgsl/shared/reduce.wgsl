// The sum of one value from each of a workgroup's THREADS, returned to all of them.

var<workgroup> addends: array<f32, THREADS>;

fn workgroup_sum(thread: u32, value: f32) -> f32 {
    addends[thread] = value;
    for (var span = THREADS / 2u; span > 0u; span /= 2u) {
        workgroupBarrier();
        if thread < span {
            addends[thread] += addends[thread + span];
        }
    }
    workgroupBarrier();
    let total = addends[0];
    workgroupBarrier();
    return total;
}
