/* A class file's constant pool (JVMS 4.4). Malformed input bails out. */
#pragma once

#include "base/arena.h"

typedef enum {
    CONSTANT_UTF8 = 1,
    CONSTANT_INTEGER = 3,
    CONSTANT_FLOAT,
    CONSTANT_LONG,
    CONSTANT_DOUBLE,
    CONSTANT_CLASS,
    CONSTANT_STRING,
    CONSTANT_FIELD,
    CONSTANT_METHOD,
    CONSTANT_INTERFACE_METHOD,
    CONSTANT_NAME_AND_TYPE,
    CONSTANT_METHOD_HANDLE = 15,
    CONSTANT_METHOD_TYPE,
    CONSTANT_DYNAMIC,
    CONSTANT_INVOKE_DYNAMIC,
    CONSTANT_MODULE,
    CONSTANT_PACKAGE,
} ConstantTag;

/* Big-endian input that cannot run past its end. */
typedef struct {
    Arena *arena;
    const uint8_t *at, *end;
} Reader;

const uint8_t *read_bytes(Reader *reader, size_t count);
uint32_t read_u2(Reader *reader);
uint32_t read_u4(Reader *reader);

static inline uint32_t u2_at(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t u4_at(const uint8_t *bytes) {
    return u2_at(bytes) << 16 | u2_at(bytes + 2);
}

typedef struct {
    Arena *arena;
    uint32_t count;
    const uint8_t **entries; /* each at its tag; they point into the reader's input */
} ConstantPool;

typedef struct {
    uint32_t owner; /* the index of a class constant, or of a bootstrap method */
    const char *name, *descriptor;
} MemberReference;

ConstantPool pool_read(Reader *reader, uint32_t count);
ConstantTag pool_tag(const ConstantPool *pool, uint32_t index);
/* The bytes after the tag, which must be `tag`. */
const uint8_t *pool_entry(const ConstantPool *pool, uint32_t index, ConstantTag tag);
const char *pool_utf8(const ConstantPool *pool, uint32_t index);
/* A well-formed descriptor of a method, or of a field, which can be walked without checks. */
const char *pool_descriptor(const ConstantPool *pool, uint32_t index, bool of_method);
/* The text behind a class, string or method type. */
const char *pool_text(const ConstantPool *pool, uint32_t index, ConstantTag tag);
MemberReference pool_member(const ConstantPool *pool, uint32_t index);
