/* The cpu's graph producer. Before JDK 21 most of StrictMath is native; this calls the JDK's own functions. */
#include <dlfcn.h>

#include "device/cpu/cpu.h"
#include "front/compiler.h"

Produced produce_native_math(Compiler *c, Call *call) {
    const Method *method = call->method;
    if (!(method->modifiers & ACC_NATIVE) || !class_is(method->owner, "java/lang/StrictMath") ||
        same_text(method->name, "sqrt"))
        return PRODUCER_PASSED;
    const char *symbol = arena_format(c->arena, "Java_java_lang_StrictMath_%s", method->name);
    void *library = dlopen("libjava.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return PRODUCER_PASSED;
    void *function = dlsym(library, symbol);
    dlclose(library);
    if (!function)
        return PRODUCER_PASSED;
    Node *inputs[] = {graph_const(c->graph, TYPE_I64, (intptr_t)function), call->arguments[0].node,
                      call->arguments[call->slot_count - 2].node};
    call->result = primitive(build_pure(&c->b, OP_NATIVE, TYPE_F64, COUNT_OF(inputs), inputs));
    return PRODUCER_RETURNED;
}
