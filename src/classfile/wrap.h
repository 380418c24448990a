/* Makes a method call hooks around its body, which otherwise stays as it is.
 *
 * Hooks are public static methods of a public class in java.util.stream, which every loader can reach. That class's
 * name starts with HOOKS_PREFIX, so that the compiler leaves the hooks out when it inlines a wrapped method. */
#pragma once

#include "classfile/class_file.h"

#define HOOKS_PREFIX "java/util/stream/BromoBridge"

/* `void hook()` is called before the instruction at `pc`, however that is reached. */
typedef struct {
    uint32_t pc;
    const char *hook;
} Insertion;

typedef struct {
    const char *name, *descriptor; /* not a constructor */
    const char *hooks;             /* the class */
    /* `void enter(int id)` comes first, and `void leave(int id)` before each return and as an exception leaves. If
     * leave() itself throws before a return, as at the end of the stack, it is called again. */
    const char *enter, *leave;
    int32_t id;
    /* Instead, `Object enter(int id)` may give a call, which gets the class and each argument through
     * `Object pass(Object call, T)`. If `Object run(Object call)` is then not null, the method returns
     * `T resultT(Object call)` without running its body or leave(). T is I, J, F, D, or L for Object. */
    bool diverts;
    const Insertion *insertions;
    uint32_t insertion_count;
} Wrap;

/* Gives a new class file. Bails out if there is no such method, or no room in it. */
ClassFile class_file_wrap(const ClassFile *file, const Wrap *wrap);
