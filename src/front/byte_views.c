/* The VarHandles of MethodHandles.byteArrayViewVarHandle, which hash functions read their input with. */
#include "front/compiler.h"

#define BYTE_SUBSTITUTIONS "dev/bromo/subst/ByteSubstitutions"

static const struct {
    const char *class, *get, *set;
    int32_t size;
} views[] = {
    {"java/lang/invoke/VarHandleByteArrayAsInts$ArrayHandle", "([BI)I", "([BII)V", 4},
    {"java/lang/invoke/VarHandleByteArrayAsLongs$ArrayHandle", "([BI)J", "([BIJ)V", 8},
};

/* 0 unless the call has just the types of such a handle. */
static int32_t view_size(Compiler *c, Value handle, const char *descriptor) {
    const Class *class = handle.kind == VALUE_REFERENCE ? exact_class(c, handle) : NULL;
    for (size_t i = 0; i < COUNT_OF(views) && class; i++)
        if (class_is(class, views[i].class) &&
            (same_text(descriptor, views[i].get) || same_text(descriptor, views[i].set)))
            return views[i].size;
    return 0;
}

bool is_byte_view(Compiler *c, Value handle, const char *descriptor) {
    return view_size(c, handle, descriptor) != 0;
}

bool access_byte_view(Compiler *c, const char *descriptor, const Value *arguments, Value *result) {
    int32_t size = view_size(c, arguments[0], descriptor);
    Field *is_big_endian = class_resolve_field(exact_class(c, arguments[0]), "be", "Z");
    Value passed[6] = {arguments[1], arguments[2], primitive(build_int(&c->b, size))};
    if (!is_big_endian)
        return unsupported(c, "it uses a VarHandle");
    if (!get_field(c, arguments[0], is_big_endian, &passed[3]))
        return false;
    if (*descriptor_result(descriptor) == 'V') {
        passed[4] = primitive(build_convert(&c->b, TYPE_I64, arguments[3].node));
        return invoke_named(c, BYTE_SUBSTITUTIONS, "set", "([BIIZJ)V", passed, result);
    }
    if (!invoke_named(c, BYTE_SUBSTITUTIONS, "get", "([BIIZ)J", passed, result))
        return false;
    result->node = build_convert(&c->b, size == sizeof(int64_t) ? TYPE_I64 : TYPE_I32, result->node);
    return true;
}
