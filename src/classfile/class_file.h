/* Reads and patches whole class files. Malformed input bails out. */
#pragma once

#include "classfile/constant_pool.h"

typedef struct {
    const char *name, *descriptor;
    const uint8_t *code;
    uint32_t code_length;
} MethodBody;

typedef struct {
    uint32_t handle; /* this and the arguments are indices into the constant pool */
    uint32_t argument_count;
    const uint8_t *arguments; /* two bytes each */
} Bootstrap;

typedef struct {
    const uint8_t *bytes, *pool_end;
    size_t size;
    ConstantPool pool;
    Vec(MethodBody) methods;
    Vec(Bootstrap) bootstraps;
} ClassFile;

ClassFile class_file_read(Arena *arena, const uint8_t *bytes, size_t size);

/* In methods named `caller`, instance calls of `callee` become calls of a static method of that name, which gets
 * the receiver as its first argument. */
typedef struct {
    const char *caller, *callee;
} Redirection;

/* Gives a new class file. No instruction moves, so stack maps stay valid. Bails out unless each redirection
 * matches exactly one call. */
uint8_t *class_file_redirect(const ClassFile *file, const char *new_owner, const Redirection *redirections,
                             size_t count, size_t *size);
