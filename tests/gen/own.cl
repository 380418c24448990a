/* A user's kernels, for OwnZebin.java. All but the first are mistakes. */
kernel void number(global int *values, int first) {
    int index = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    values[index] = first + index;
}

kernel void takes_local(local int *values) {
    values[0] = 1;
}

kernel void strays(global int *values, int index) {
    values[index] = 1;
}

kernel void strays_in_group(global int *values, int index) {
    local int tile[64];
    tile[get_local_id(0)] = values[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[0] = tile[index + get_local_id(0)];
}

kernel void hangs(global int *values) {
    if (get_local_id(0) < 64)
        barrier(CLK_GLOBAL_MEM_FENCE);
    values[0] = 1;
}
