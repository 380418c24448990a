/* The front end's view of Java classes, and the interface through which it asks for them. Everything here lives in
 * the arena of one compilation. */
#pragma once

#include "classfile/class_file.h"
#include "ir/ir.h"

enum {
    ACC_PUBLIC = 0x1,
    ACC_PRIVATE = 0x2,
    ACC_PROTECTED = 0x4,
    ACC_STATIC = 0x8,
    ACC_FINAL = 0x10,
    ACC_SYNCHRONIZED = 0x20,
    ACC_VOLATILE = 0x40,
    ACC_NATIVE = 0x100,
    ACC_INTERFACE = 0x200,
    ACC_ABSTRACT = 0x400,
    ACC_ENUM = 0x4000,
};

typedef struct Class Class;

typedef struct {
    Class *owner;
    const char *name, *descriptor;
    uint32_t modifiers;
    void *handle;      /* the source's */
    uint32_t position; /* among the instance fields, inherited ones first */
    struct FieldFacts *facts;
} Field;

typedef struct {
    uint32_t pc, line;
} LineStart;

typedef struct {
    Class *owner;
    const char *name, *descriptor;
    uint32_t modifiers;
    void *handle;
    /* Set by ClassSource.load_code(). */
    const uint8_t *code;
    uint32_t code_length, max_locals;
    uint64_t fingerprint; /* of the code as the JVM has it, with any hooks */
    Vec(LineStart) lines;
    struct Flow *flow;
    bool changes_arguments;
    uint64_t inlined_work; /* the most instructions that inlining it has taken to parse */
    enum {
        METHOD_INLINED,
        METHOD_ALWAYS_INLINED,
        METHOD_SHARED,
        METHOD_RECURSIVE
    } form; /* the last two are functions */
} Method;

/* What links an invokedynamic or a dynamic constant (JVMS 4.7.23). */
typedef struct {
    uint32_t handle; /* this and the arguments are indices into the constant pool */
    uint32_t argument_count;
    const uint16_t *arguments;
} Bootstrap;

struct Class {
    int32_t id;
    const char *name; /* as in a class file: java/lang/String or [I */
    const char *source_file;
    uint32_t modifiers;
    int32_t loader; /* 0 for the boot loader */
    bool hidden;
    Class *super;
    Vec(Class *) interfaces;
    Class *component; /* of an array of references */
    Vec(Field) fields;
    Vec(Method) methods;
    ConstantPool pool;            /* set by ClassSource.load_code() */
    Vec(Bootstrap) bootstraps;    /* likewise; empty if the JVM does not show them */
    struct Lambda *lambda;        /* if an invokedynamic in the kernel defines it */
    Vec(Field *) instance_fields; /* see class_instance_fields() */
};

typedef Vec(Class *) ClassVec;
typedef Vec(Method *) MethodVec;

/* How the JVM computes one of Math's inexact functions. If neither is set, that is not known. */
typedef struct {
    bool is_strict; /* as StrictMath does */
    void *address;  /* or with this C function */
} MathRoutine;

typedef struct ClassSource ClassSource;
struct ClassSource {
    /* The classes whose code was loaded, and how often they had been redefined, in all. */
    Vec(int32_t) code_classes;
    int64_t redefinitions;
    Class *(*by_id)(ClassSource *source, int32_t id);
    /* Loads a class as `context` would, without initialising it. Null if it cannot be loaded. With no context, it is
     * one of Bromo's jar, or else one that every JDK has, for which a failure bails out. */
    Class *(*find)(ClassSource *source, Class *context, const char *name);
    Class *(*array_of)(ClassSource *source, Class *component);
    /* For call graphs: the loaded ones, itself among them; none if there are more than `most`. */
    ClassVec (*subtypes)(ClassSource *source, Class *class, uint32_t most);
    void (*load_code)(ClassSource *source, Method *method);
    bool (*is_initialized)(ClassSource *source, Class *class);
    void (*initialize)(ClassSource *source, Class *class);
    /* Within an instance, or within the mirror of the field's class. */
    int64_t (*field_offset)(ClassSource *source, Field *field);
    /* What the user's producers put in place of a method on `device`, or null. They may instead keep it from being
     * compiled, for a reason. The function is null if there are no producers. */
    Method *(*ask_user)(ClassSource *source, Method *method, const char **refusal);
    const char *device;
    /* False unless the method is one of those functions. */
    bool (*math_routine)(const Method *method, MathRoutine *routine);
};

static inline bool class_is_array(const Class *class) {
    return class->name[0] == '[';
}

static inline bool class_is(const Class *class, const char *jdk_name) {
    return class->loader == 0 && same_text(class->name, jdk_name);
}

Cell descriptor_cell(const char *type);
bool class_is_subtype(const Class *class, const Class *of);
/* Fills in class->instance_fields and each field's position, and gives their number. */
uint32_t class_instance_fields(Arena *arena, Class *class);
/* JVMS 5.4.3.2, 5.4.3.3 and 5.4.6. Null if there is none, or no single one. */
Field *class_resolve_field(Class *class, const char *name, const char *descriptor);
Method *class_declared_method(Class *class, const char *name, const char *descriptor);
Method *class_resolve_method(Arena *arena, Class *class, const char *name, const char *descriptor);
Method *class_select_method(Arena *arena, Class *receiver, Method *resolved);
/* Of the part of java/lang/String that comes before its last slash. */
size_t package_length(const char *class);
/* java.lang.String, for messages. */
const char *class_display_name(Arena *arena, const Class *class);
/* 0 if the class was compiled without line numbers. */
uint32_t method_line(const Method *method, uint32_t pc);
