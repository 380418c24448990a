#pragma once

#include "jvm/jvm.h"

/* Fills in class->bootstraps, which stay empty on a JVM that does not describe its structures. The caller holds a
 * reference to the class. */
void read_bootstraps(JNIEnv *env, Arena *arena, Class *class);
