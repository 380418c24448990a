/* Big-endian output, and constants appended to a class file's pool. */
#pragma once

#include "classfile/class_file.h"

typedef struct {
    Arena *arena;
    Vec(uint8_t) bytes;
} Writer;

void write_bytes(Writer *writer, const void *bytes, size_t count);
void write_u1(Writer *writer, uint32_t value);
void write_u2(Writer *writer, uint32_t value);
void write_u4(Writer *writer, uint32_t value);
void put_u2(uint8_t *at, uint32_t value);
void put_u4(uint8_t *at, uint32_t value);

typedef struct {
    uint32_t owner, index;
    const char *name, *descriptor;
} AddedMethod;

typedef struct {
    Writer added;
    const ClassFile *file;
    uint32_t next_index;
    Vec(AddedMethod) methods;
} PoolWriter;

PoolWriter pool_writer(const ClassFile *file);
/* Each gives the new constant's index. */
uint32_t add_utf8(PoolWriter *pool, const char *text);
uint32_t add_integer(PoolWriter *pool, int32_t value);
uint32_t add_class(PoolWriter *pool, const char *name);
uint32_t add_method(PoolWriter *pool, uint32_t owner, const char *name, const char *descriptor);
/* The file with the longer pool, and with `rest` after that. Bails out if the pool is full. */
uint8_t *finish_class_file(const PoolWriter *pool, const uint8_t *rest, size_t rest_size, size_t *size);
