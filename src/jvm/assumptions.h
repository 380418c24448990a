#pragma once

#include "jvm/jvm.h"

/* A set that never holds. */
enum { NO_ASSUMPTIONS = 0 };

int32_t assumptions_new(void);
void assumptions_drop(int32_t id);
void assume_no_more_subtypes(JNIEnv *env, int32_t id, jclass class);
/* Once, for all the code that `source` has loaded. */
void assume_same_code(JNIEnv *env, int32_t id, const ClassSource *source);
bool assumptions_hold(JNIEnv *env, int32_t id);
void JNICALL assumptions_note_class(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass class);
