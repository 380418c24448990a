/* Inserts calls of hooks into the methods of a class file, whose own instructions stay as they are.
 *
 * Hooks are public static methods of a public class in java.util.stream, which every loader can reach. That class's
 * name starts with HOOKS_PREFIX, so that the compiler leaves the hooks out when it inlines such a method. */
#pragma once

#include "classfile/bytecode.h"
#include "classfile/writer.h"

#define HOOKS_PREFIX "java/util/stream/BromoBridge"
#define OBJECT_TYPE "Ljava/lang/Object;"

/* HotSpot's HugeMethodLimit: it interprets a longer method for ever. */
enum { LONGEST_COMPILED_METHOD = 8000 };

typedef struct {
    Arena *arena;
    PoolWriter pool;
    uint32_t hooks;        /* the constant of their class */
    Writer rest;           /* what follows the pool */
    const uint8_t *copied; /* how far that has got in the old file */
} ClassEditor;

/* A frame has the locals of the one before it, and perhaps an object on its stack. A handler's has only its exception.
 */
typedef enum { FRAME_EMPTY, FRAME_WITH_OBJECT, FRAME_OF_HANDLER } FrameKind;

typedef struct {
    uint32_t position;
    FrameKind kind;
} AddedFrame;

typedef struct MethodEditor MethodEditor;
struct MethodEditor {
    ClassEditor *class;
    const MethodBody *method;
    /* Writes what goes before an instruction, or at the end of the code if that is null. */
    void (*insert)(MethodEditor *e, const Instruction *before);
    /* Where a branch between these old positions now goes. Without this function, to `moved`. */
    uint32_t (*destination)(const MethodEditor *e, uint32_t from, uint32_t to);
    void *context;
    uint32_t longest; /* the most code that the method may then have; 0 for what the format allows */
    /* The rest is set by edit_method(). */
    Writer code;
    uint32_t *moved;  /* by old pc: where the code for that instruction starts. insert() may put that later. */
    uint32_t *placed; /* likewise the instruction itself, after any hooks */
    Vec(AddedFrame) frames;
    uint32_t handler; /* where any exception goes that the method's own handlers do not take; 0 for nowhere */
};

ClassEditor edit_class(const ClassFile *file, const char *hooks);
/* Methods must come in the file's order. Bails out if there is no room, and the method then stays as it was. */
void edit_method(MethodEditor *e);
ClassFile edit_finish(ClassEditor *class);

/* For insert(). */

static inline uint32_t edit_position(const MethodEditor *e) {
    return e->code.bytes.count;
}

void emit_instruction(MethodEditor *e, uint8_t opcode, uint32_t two_byte_operand);
/* `family` is BC_ILOAD or BC_ISTORE. */
void emit_local(MethodEditor *e, uint8_t family, const char *type, uint32_t local);
void emit_hook(MethodEditor *e, const char *name, const char *descriptor);
/* Calls `Object pass(Object call, T)`, where T is I, J, F, D or Object. */
void emit_pass(MethodEditor *e, const char *type);
/* Calls `T resultT(Object call)`, where the name has L for Object, and casts a reference to its type. */
void emit_result(MethodEditor *e, const char *type);
/* Gives the branch's position, for land_branch(). */
uint32_t emit_branch(MethodEditor *e, uint8_t opcode);
/* Makes the branch come here. */
void land_branch(MethodEditor *e, uint32_t branch, FrameKind frame);
void add_frame(MethodEditor *e, FrameKind kind);

/* A type's place in a family of opcodes. */
static inline uint32_t family_of(const char *type) {
    return descriptor_is_reference(type) ? 4 : *type == 'J' ? 1 : *type == 'F' ? 2 : *type == 'D' ? 3 : 0;
}
