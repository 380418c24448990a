#include "classfile/constant_pool.h"

#include <string.h>

static noreturn void malformed(Arena *arena) {
    bail(arena, STATUS_UNSUPPORTED, "a class file is malformed");
}

const uint8_t *read_bytes(Reader *reader, size_t count) {
    if (count > (size_t)(reader->end - reader->at))
        malformed(reader->arena);
    reader->at += count;
    return reader->at - count;
}

uint32_t read_u2(Reader *reader) {
    return u2_at(read_bytes(reader, 2));
}

uint32_t read_u4(Reader *reader) {
    return u4_at(read_bytes(reader, 4));
}

static size_t body_size(Reader *reader, uint8_t tag) {
    switch (tag) {
    case CONSTANT_UTF8: return read_u2(reader);
    case CONSTANT_CLASS:
    case CONSTANT_STRING:
    case CONSTANT_METHOD_TYPE:
    case CONSTANT_MODULE:
    case CONSTANT_PACKAGE: return 2;
    case CONSTANT_METHOD_HANDLE: return 3;
    case CONSTANT_INTEGER:
    case CONSTANT_FLOAT:
    case CONSTANT_FIELD:
    case CONSTANT_METHOD:
    case CONSTANT_INTERFACE_METHOD:
    case CONSTANT_NAME_AND_TYPE:
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC: return 4;
    case CONSTANT_LONG:
    case CONSTANT_DOUBLE: return 8;
    default: malformed(reader->arena);
    }
}

ConstantPool pool_read(Reader *reader, uint32_t count) {
    ConstantPool pool = {reader->arena, count, arena_array(reader->arena, const uint8_t *, count)};
    for (uint32_t index = 1; index < count; index++) {
        const uint8_t *entry = pool.entries[index] = read_bytes(reader, 1);
        read_bytes(reader, body_size(reader, *entry));
        index += *entry == CONSTANT_LONG || *entry == CONSTANT_DOUBLE;
    }
    return pool;
}

ConstantTag pool_tag(const ConstantPool *pool, uint32_t index) {
    if (index >= pool->count || !pool->entries[index])
        malformed(pool->arena);
    return (ConstantTag)*pool->entries[index];
}

const uint8_t *pool_entry(const ConstantPool *pool, uint32_t index, ConstantTag tag) {
    if (pool_tag(pool, index) != tag)
        malformed(pool->arena);
    return pool->entries[index] + 1;
}

const char *pool_utf8(const ConstantPool *pool, uint32_t index) {
    const uint8_t *entry = pool_entry(pool, index, CONSTANT_UTF8);
    return arena_string(pool->arena, (const char *)entry + 2, u2_at(entry));
}

/* JVMS 4.3.2 */
static const char *skip_field_type(Arena *arena, const char *type) {
    type += strspn(type, "[");
    const char *last = *type == 'L' ? strchr(type, ';') : *type && strchr("BCDFIJSZ", *type) ? type : NULL;
    if (!last)
        malformed(arena);
    return last + 1;
}

const char *pool_descriptor(const ConstantPool *pool, uint32_t index, bool of_method) {
    const char *descriptor = pool_utf8(pool, index), *at = descriptor;
    if (of_method) {
        if (*at++ != '(')
            malformed(pool->arena);
        while (*at != ')')
            at = skip_field_type(pool->arena, at);
        at++;
    }
    if (*(of_method && *at == 'V' ? at + 1 : skip_field_type(pool->arena, at)))
        malformed(pool->arena);
    return descriptor;
}

const char *pool_text(const ConstantPool *pool, uint32_t index, ConstantTag tag) {
    uint32_t text = u2_at(pool_entry(pool, index, tag));
    return tag == CONSTANT_METHOD_TYPE ? pool_descriptor(pool, text, true) : pool_utf8(pool, text);
}

MemberReference pool_member(const ConstantPool *pool, uint32_t index) {
    ConstantTag tag = pool_tag(pool, index);
    if ((tag < CONSTANT_FIELD || tag > CONSTANT_INTERFACE_METHOD) && tag != CONSTANT_INVOKE_DYNAMIC)
        malformed(pool->arena);
    const uint8_t *entry = pool_entry(pool, index, tag);
    const uint8_t *pair = pool_entry(pool, u2_at(entry + 2), CONSTANT_NAME_AND_TYPE);
    return (MemberReference){u2_at(entry), pool_utf8(pool, u2_at(pair)),
                             pool_descriptor(pool, u2_at(pair + 2), tag != CONSTANT_FIELD)};
}
