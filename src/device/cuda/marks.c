#include "device/cuda/marks.h"

#include "device/cuda/module.h"

enum { BLOCKS = 32, THREADS = 1024 };

/* Each block sums some of the words that hold bytes [start, end), without the bytes outside, into counts[block]. */
static const char counter_ptx[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry count(.param .u64 start, .param .u64 end, .param .u64 counts) {\n"
    "  .reg .pred p; .reg .b32 thread, block, t, sum; .reg .b64 first, last, at, word, bits;\n"
    "  .shared .u32 total;\n"
    "  mov.u32 thread, %tid.x; mov.u32 block, %ctaid.x; mov.u32 sum, 0;\n"
    "  st.shared.u32 [total], 0; bar.sync 0;\n"
    "  ld.param.u64 first, [start]; ld.param.u64 last, [end];\n"
    "  and.b64 at, first, -8; mad.lo.u32 t, block, 1024, thread; mad.wide.u32 at, t, 8, at;\n"
    "more:\n"
    "  setp.ge.u64 p, at, last; @p bra done;\n"
    "  ld.global.u64 word, [at];\n"
    "  sub.s64 bits, at, last; add.s64 bits, bits, 8; max.s64 bits, bits, 0; cvt.u32.u64 t, bits; shl.b32 t, t, 3;\n"
    "  shl.b64 word, word, t; shr.u64 word, word, t;\n"
    "  sub.s64 bits, first, at; max.s64 bits, bits, 0; cvt.u32.u64 t, bits; shl.b32 t, t, 3;\n"
    "  shr.u64 word, word, t; popc.b64 t, word; add.u32 sum, sum, t;\n"
    "  add.u64 at, at, 262144; bra more;\n"
    "done:\n"
    "  red.shared.add.u32 [total], sum; bar.sync 0;\n"
    "  setp.ne.u32 p, thread, 0; @p ret;\n"
    "  ld.shared.u32 sum, [total]; ld.param.u64 at, [counts]; mad.wide.u32 at, block, 4, at;\n"
    "  st.u32 [at], sum; ret;\n"
    "}\n";

bool marks_count(CuHandle stream, uint64_t base, const Span *span, void *counts) {
    static Code counter = {counter_ptx, "count"};
    static atomic_bool is_rejected;
    if (span_mark_count(span) < FEWEST_COUNTED_MARKS || is_rejected)
        return false;
    Status status;
    CuHandle function = module_function(&counter, &status);
    if (!function && status.code == STATUS_BUG)
        is_rejected = true;
    uint64_t start = base + (uint64_t)span->marks, end = start + span_mark_count(span);
    void *parameters[] = {&start, &end, (void *)&counts};
    return function && CU(&status, cuLaunchKernel, function, BLOCKS, 1, 1, THREADS, 1, 1, 0, stream, parameters, NULL);
}

bool marks_are_all_set(const Span *span, const void *counts) {
    int64_t unmarked = 0;
    for (const Slice *slice = span->slices; slice < span->slices + span->slice_count; slice++) {
        int64_t end = MIN(span->end, slice->offset + ((int64_t)slice->count << slice->shift));
        unmarked += MAX(end - MAX(span->start, slice->offset), 0) >> slice->shift;
    }
    for (int block = 0; block < BLOCKS; block++)
        unmarked -= ((const uint32_t *)counts)[block];
    return unmarked == 0;
}
