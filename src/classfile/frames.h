/* Reads a method's stack map frames (JVMS 4.7.4). */
#pragma once

#include "classfile/class_file.h"

enum { ONE_ITEM = 64, RESERVED = 128, ONE_ITEM_EXTENDED = 247, SAME_EXTENDED = 251, FULL_FRAME = 255 };
enum { ITEM_DOUBLE = 3, ITEM_LONG, ITEM_NULL, ITEM_UNINITIALIZED_THIS, ITEM_OBJECT, ITEM_UNINITIALIZED };

typedef struct {
    uint8_t tag;
    const char *class; /* of ITEM_OBJECT */
} FrameItem;

typedef struct {
    Vec(FrameItem) locals; /* a long or a double is one item */
    uint32_t stack_count;
} StackFrame;

/* False if the method has no frame there. */
bool frame_at(const ClassFile *file, const MethodBody *method, uint32_t pc, StackFrame *frame);
/* Null unless the local holds an object. */
const char *frame_class_of(const StackFrame *frame, uint32_t local);
/* Whether its stack is empty, and no object in it is waiting for its constructor. */
bool frame_is_at_rest(const StackFrame *frame);
