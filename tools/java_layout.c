/* Prints BromoLayout.java: the constants and the layouts of structs that the glue shares with C. The compiler works
 * them out from the headers, so the two sides cannot disagree. */
#include <stdio.h>

#include "classfile/nest_hooks.h"
#include "heap/views.h"
#include "jvm/jvm.h"
#include "runtime/executor.h"
#include "runtime/placement.h"

#define VALUE(name) {#name, name}
#define SIZE(name, type) {#name "_BYTES", sizeof(type)}
/* The glue reads each field with an access of this width. */
#define FIELD(name, type, field, width) \
    {#name, offsetof(type, field) + 0 * sizeof(char[sizeof(((type *)0)->field) == sizeof(width) ? 1 : -1])}

static const struct {
    const char *name;
    size_t value;
} constants[] = {
    SIZE(HEADER, ObjectHeader),
    FIELD(HEADER_CLASS_ID, ObjectHeader, class_id, jint),
    FIELD(HEADER_LENGTH, ObjectHeader, length, jint),

    SIZE(SLICE, Slice),
    FIELD(SLICE_OFFSET, Slice, offset, jlong),
    FIELD(SLICE_ARRAY, Slice, array, jint),
    FIELD(SLICE_START, Slice, start, jint),
    FIELD(SLICE_COUNT, Slice, count, jint),
    FIELD(SLICE_SHIFT, Slice, shift, jint),

    SIZE(KEPT, Kept),
    FIELD(KEPT_NUMBER, Kept, number, jint),
    FIELD(KEPT_IS_OWNED, Kept, is_owned, jint),

    SIZE(NATIVE, NativeArray),
    FIELD(NATIVE_ADDRESS, NativeArray, address, jlong),
    FIELD(NATIVE_FLAGS, NativeArray, flags, jint),
    VALUE(NATIVE_FOREIGN),
    VALUE(NATIVE_RAW),
    VALUE(NATIVE_CONFINED),
    VALUE(NATIVE_INACCESSIBLE),
    VALUE(VIEW_OF_BUFFER),
    VALUE(VIEW_OF_ADDRESS),
    VALUE(VIEW_KIND_AT),
    VALUE(VIEW_ORIGIN_AT),
    VALUE(VIEW_PART_MASK),

    SIZE(STEP, TraceStep),
    FIELD(STEP_DETAIL, TraceStep, detail, jlong),
    FIELD(STEP_KIND, TraceStep, kind, jint),
    FIELD(STEP_SUBJECT, TraceStep, subject, jint),
    VALUE(TRACE_JOB),
    VALUE(TRACE_MIRROR),
    VALUE(TRACE_FIELD),
    VALUE(TRACE_CLASS),
    VALUE(TRACE_SAME),
    VALUE(TRACE_NUMBER),
    VALUE(HEAP_SMALLEST_SPARE),
    VALUE(TRACE_ADD),
    VALUE(TRACE_BYTE),

    VALUE(WALK_DIFFERS),
    VALUE(WALK_GONE),
    VALUE(WALK_RESUMED),

    VALUE(CELL_I32),
    VALUE(CELL_F64),
    VALUE(CELL_COUNT),
    VALUE(CURRENT_ON_HOST),
    VALUE(CURRENT_ON_DEVICE),
    VALUE(RELEASE_ARRAYS),
    VALUE(RELEASE_ALL),
    VALUE(RELEASE_TO_READ),
    VALUE(RELEASE_TO_WRITE),
    VALUE(RELEASE_TO_CLOSE),
    VALUE(RELEASE_TO_DISCARD),

    VALUE(MOST_NESTS),
    VALUE(PLACE_JVM),
    VALUE(PLACE_CPU),
    VALUE(PLACE_COUNT),
    VALUE(MOVE_COMPILE),
    VALUE(MOVE_NOW),
    VALUE(MOVE_NEVER),
    VALUE(JOB_EXPLICIT),
    VALUE(JOB_FUSED),
    VALUE(JOB_COMPILE_ONLY),
    VALUE(JOB_HAS_RESULTS),
    VALUE(JOB_SPECULATIVE),
    VALUE(JOB_MAY_PROBE),
    VALUE(JOB_PROBED),
    VALUE(JOB_COUNTED),
    VALUE(JOB_SHARES_POOL),
    VALUE(JOB_RUNS_AHEAD),
    VALUE(JOB_STEP),
    VALUE(OUTCOME_DECLINED),
    VALUE(OUTCOME_AWAITS_KERNEL),
    VALUE(OUTCOME_RAN),
    VALUE(OUTCOME_PROBE),
    VALUE(RESULT_OUTCOME),
    VALUE(RESULT_ON_DEVICE),
    VALUE(RESULT_UNTIMED),
    VALUE(RESULT_HAS_KERNEL),
    VALUE(RESULT_STAGE_SHIFT),
    VALUE(STAGE_OF_END),
};

int main(void) {
    static const char descriptors[CELL_COUNT] = {
        [CELL_I8] = 'B',  [CELL_I16] = 'S', [CELL_U16] = 'C', [CELL_I32] = 'I',
        [CELL_I64] = 'J', [CELL_F32] = 'F', [CELL_F64] = 'D', [CELL_REF] = 'L',
    };
    printf("package java.util.stream;\n\n/** Made by tools/java_layout.c. */\nfinal class BromoLayout {\n");
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        printf("    static final int %s = %zu;\n", constants[i].name, constants[i].value);
    printf("    static final String CELL_DESCRIPTORS = \"%.*s\";\n", CELL_COUNT, descriptors);
    printf("    static final String CELL_SHIFTS = \"");
    for (Cell cell = 0; cell < CELL_COUNT; cell++)
        printf("%u", cell_shift(cell));
    printf("\";\n}\n");
    return fflush(stdout) != 0;
}
