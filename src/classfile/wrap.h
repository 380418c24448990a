/* Makes a method call hooks (edit.h) around its body, which otherwise stays as it is. */
#pragma once

#include "classfile/edit.h"

typedef struct {
    const char *name, *descriptor; /* not a constructor */
    const char *hooks;             /* the class */
    /* If there is an `Object enter(int id)`, it comes first, and may give a call. That gets the class and each argument
     * through `Object pass(Object call, T)`. If `Object run(Object call)` is then not null, the method returns
     * `T resultT(Object call)` without running its body or leave(). T is I, J, F, D, or L for Object. */
    const char *enter;
    /* If there is a `void leave(int id)`, it comes before each return and as an exception leaves. If leave() itself
     * throws before a return, as at the end of the stack, it is called again. */
    const char *leave;
    int32_t id;
    /* leave() is also called before the instructions at these positions, however they are reached, with the ids that
     * follow `id`. */
    const uint32_t *points;
    uint32_t point_count;
} Wrap;

/* Gives a new class file. Bails out if there is no such method, or no room in it. */
ClassFile class_file_wrap(const ClassFile *file, const Wrap *wrap);
/* Gives a class file whose methods never call their hooks. No instruction moves. */
ClassFile class_file_unwrap(const ClassFile *file);
