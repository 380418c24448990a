#include "classfile/writer.h"

#include "base/text.h"

void write_bytes(Writer *writer, const void *bytes, size_t count) {
    vec_reserve(writer->arena, &writer->bytes, writer->bytes.count + count + 1);
    if (count)
        memcpy(writer->bytes.items + writer->bytes.count, bytes, count);
    writer->bytes.count += (uint32_t)count;
}

void write_u1(Writer *writer, uint32_t value) {
    vec_push(writer->arena, &writer->bytes, (uint8_t)value);
}

void write_u2(Writer *writer, uint32_t value) {
    write_u1(writer, value >> 8);
    write_u1(writer, value);
}

void write_u4(Writer *writer, uint32_t value) {
    write_u2(writer, value >> 16);
    write_u2(writer, value);
}

void put_u2(uint8_t *at, uint32_t value) {
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

void put_u4(uint8_t *at, uint32_t value) {
    put_u2(at, value >> 16);
    put_u2(at + 2, value);
}

PoolWriter pool_writer(const ClassFile *file) {
    return (PoolWriter){{.arena = file->pool.arena}, file, file->pool.count};
}

static uint32_t start_constant(PoolWriter *pool, ConstantTag tag, uint32_t first) {
    write_u1(&pool->added, tag);
    write_u2(&pool->added, first);
    return pool->next_index++;
}

static uint32_t add_pair(PoolWriter *pool, ConstantTag tag, uint32_t first, uint32_t second) {
    uint32_t index = start_constant(pool, tag, first);
    write_u2(&pool->added, second);
    return index;
}

uint32_t add_utf8(PoolWriter *pool, const char *text) {
    uint32_t index = start_constant(pool, CONSTANT_UTF8, (uint32_t)strlen(text));
    write_bytes(&pool->added, text, strlen(text));
    return index;
}

uint32_t add_integer(PoolWriter *pool, int32_t value) {
    return add_pair(pool, CONSTANT_INTEGER, (uint32_t)value >> 16, (uint32_t)value);
}

uint32_t add_class(PoolWriter *pool, const char *name) {
    return start_constant(pool, CONSTANT_CLASS, add_utf8(pool, name));
}

uint32_t add_method(PoolWriter *pool, uint32_t owner, const char *name, const char *descriptor) {
    vec_each (known, &pool->methods)
        if (known->owner == owner && same_text(known->name, name) && same_text(known->descriptor, descriptor))
            return known->index;
    uint32_t name_index = add_utf8(pool, name), type_index = add_utf8(pool, descriptor);
    uint32_t index =
        add_pair(pool, CONSTANT_METHOD, owner, add_pair(pool, CONSTANT_NAME_AND_TYPE, name_index, type_index));
    vec_push(pool->added.arena, &pool->methods, (AddedMethod){owner, index, name, descriptor});
    return index;
}

uint8_t *finish_class_file(const PoolWriter *pool, const uint8_t *rest, size_t rest_size, size_t *size) {
    Writer whole = {.arena = pool->added.arena};
    if (pool->next_index > UINT16_MAX)
        bail(whole.arena, STATUS_UNSUPPORTED, "the constant pool is full");
    write_bytes(&whole, pool->file->bytes, (size_t)(pool->file->pool_end - pool->file->bytes));
    put_u2(whole.bytes.items + POOL_COUNT_OFFSET, pool->next_index);
    write_bytes(&whole, pool->added.bytes.items, pool->added.bytes.count);
    write_bytes(&whole, rest, rest_size);
    *size = whole.bytes.count;
    return whole.bytes.items;
}
