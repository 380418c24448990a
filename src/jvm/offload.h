/* Sequential methods that bromo.offload or @Offload chooses. */
#pragma once

#include "classfile/wrap.h"
#include "jvm/jvm.h"

/* A chosen method of one class loader's class. It lasts for the life of the process, and passes to another loader once
 * its own has been unloaded. */
typedef struct Choice {
    struct Choice *next;
    int32_t id;
    jweak loader;
    const char *class, *name, *descriptor; /* the class with dots */
    const char *source;
} Choice;

/* offload.c. Patches the classes that are loaded already. */
void offload_start(JNIEnv *env);
/* Whether the class could have a chosen method. It is quick, since every class is asked. */
bool offload_may_concern(const char *name, const uint8_t *bytes, size_t size);
/* Wraps the chosen methods of a class file, in its arena. */
void offload_patch(JNIEnv *env, jobject loader, ClassFile *file);
const Choice *offload_choice(int32_t id);
/* The method has been called, or the user has been told why it cannot be offloaded. */
void offload_settle(const char *class, const char *method);
/* Reports the entries of bromo.offload and bromo.exclude that had no effect. */
void offload_finish(JNIEnv *env);

/* offload_calls.c: registers BromoMethod's natives, along with the rest of the glue's. */
bool offload_link(JNIEnv *env);
/* Makes the glue forget what it knows of a choice. */
bool offload_reset(JNIEnv *env, int32_t id);
/* As ClassSource.ask_user. `*replacement` is a reflected method. */
const char *ask_user_producers(JNIEnv *env, Arena *arena, jclass class, const Method *method, const char *device,
                               jobject *replacement);
bool has_user_producers(void);
