/* Reverses each group of up to 16 elements, and scales it. */
kernel void scale(global float *values, float factor, long offset) {
    local float tile[16];
    size_t index = get_global_id(1) * get_global_size(0) + get_global_id(0);
    tile[get_local_id(0)] = values[index];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[index] = tile[get_local_size(0) - 1 - get_local_id(0)] * factor + (float)offset;
}
