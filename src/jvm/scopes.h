/* Loops of streams, over which arrays may stay on a device. */
#pragma once

#include "jvm/jvm.h"

/* By its name: the class is neither the JDK's nor Bromo's. */
bool is_the_programs(const char *name);
/* Whether a class of the program could have such a loop. It is quick, since every class is asked. */
bool scopes_may_concern(const char *name, const uint8_t *bytes, size_t size);
/* Hooks the likely loops of a class file, in its arena. The hooks do nothing until jvm_find_scopes() arms them. */
void scopes_patch(JNIEnv *env, jobject loader, ClassFile *file);
