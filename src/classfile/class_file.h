/* Reads and patches whole class files. Malformed input bails out. */
#pragma once

#include "classfile/constant_pool.h"

enum { MAJOR_VERSION_OFFSET = 6, POOL_COUNT_OFFSET = 8, HANDLER_SIZE = 8, STATIC_METHOD = 0x8 };

/* Exceptions in [start, end) go to `target`. */
typedef struct {
    uint32_t start, end, target;
    uint32_t type; /* a class constant; 0 for any */
} Handler;

typedef struct {
    const char *name, *descriptor;
    uint32_t modifiers;
    Reader attribute;   /* all of its Code, after the name and length */
    Reader annotations; /* empty if it has none */
    const uint8_t *code;
    uint32_t code_length;
    Vec(Handler) handlers;
} MethodBody;

typedef struct {
    const uint8_t *bytes, *pool_end;
    size_t size;
    ConstantPool pool;
    const char *source_file; /* or null */
    Vec(MethodBody) methods;
} ClassFile;

ClassFile class_file_read(Arena *arena, const uint8_t *bytes, size_t size);
/* Null if there is none, or it has no code. */
const MethodBody *class_file_method(const ClassFile *file, const char *name, const char *descriptor);
/* java/lang/String */
const char *class_file_name(const ClassFile *file);
/* One of the attributes of its code; empty if there is none. */
Reader method_code_attribute(const ClassFile *file, const MethodBody *method, const char *name);
/* 0 if the class was compiled without line numbers. */
uint32_t method_first_line(const ClassFile *file, const MethodBody *method);
/* `type` is a descriptor. Only annotations that are kept at run time count. */
bool method_has_annotation(const ClassFile *file, const MethodBody *method, const char *type);

/* The index of the class's own constant. */
static inline uint32_t class_file_self(const ClassFile *file) {
    return u2_at(file->pool_end + 2);
}

/* In methods named `caller`, instance calls of `callee` become calls of a static method of that name, which gets
 * the receiver as its first argument. */
typedef struct {
    const char *caller, *callee;
} Redirection;

/* Gives a new class file. No instruction moves, so stack maps stay valid. Bails out unless each redirection
 * matches exactly one call. */
uint8_t *class_file_redirect(const ClassFile *file, const char *new_owner, const Redirection *redirections,
                             size_t count, size_t *size);
