#pragma once

#include "jvm/jvm.h"

/* The last set is for whatever comes too late, and never holds. */
enum { MOST_SETS = 1 << 14, NO_ASSUMPTIONS = MOST_SETS - 1 };

int32_t assumptions_new(void);
void assumptions_drop(int32_t id);
void assume_no_more_subtypes(JNIEnv *env, int32_t id, jclass class);
/* Once, for all the code that `source` has loaded. */
void assume_same_code(JNIEnv *env, int32_t id, const ClassSource *source);
bool assumptions_hold(JNIEnv *env, int32_t id);
void JNICALL assumptions_note_class(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass class);
