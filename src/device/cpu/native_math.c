/* The cpu's graph producer, which calls the JDK's own functions: those of StrictMath that are native before JDK 21, and
 * for a nest, the routines with which the JVM computes Math's. */
#include <dlfcn.h>

#include "device/cpu/cpu.h"
#include "front/method.h"

static void *strict_function(Compiler *c, const Method *method) {
    if (!(method->modifiers & ACC_NATIVE) || !class_is(method->owner, "java/lang/StrictMath") ||
        same_text(method->name, "sqrt"))
        return NULL;
    const char *symbol = arena_format(c->arena, "Java_java_lang_StrictMath_%s", method->name);
    void *library = dlopen("libjava.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *function = dlsym(library, symbol);
    dlclose(library);
    return function;
}

Produced produce_native_math(Compiler *c, Call *call) {
    MathRoutine routine = {0};
    if (!is_in_nest(c) || !c->classes->math_routine(call->method, &routine))
        routine.address = strict_function(c, call->method);
    if (!routine.address)
        return PRODUCER_PASSED;
    Node *x = call->arguments[0].node, *y = call->arguments[call->slot_count - 2].node;
    /* HotSpot's routine does the same, and so does fdlibm. */
    if (same_text(call->method->name, "pow") && y == graph_real(c->graph, TYPE_F64, 2)) {
        call->result = primitive(build_binary(&c->b, OP_MUL, x, x));
        return PRODUCER_RETURNED;
    }
    Node *inputs[] = {graph_const(c->graph, TYPE_I64, (intptr_t)routine.address), x, y};
    call->result = primitive(build_pure(&c->b, OP_NATIVE, TYPE_F64, COUNT_OF(inputs), inputs));
    return PRODUCER_RETURNED;
}
