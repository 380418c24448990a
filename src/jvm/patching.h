/* Puts Bromo's hooks into classes: those of streams, of offloaded methods, of loop nests, and of loops over which
 * arrays may stay on a device. */
#pragma once

#include "jvm/install.h"

/* Patches AbstractPipeline, and from then on every class that needs it, as it is loaded or redefined. */
void patching_start(Installation *it);
/* For a class that was loaded before that. Its running frames keep their code, and lose their line numbers. */
bool patch_loaded_class(JNIEnv *env, jclass class, Status *status);
/* Whether code of this loader can call the hooks in the class `hooks`. A loader may hide any class. */
bool loader_sees(JNIEnv *env, jobject loader, const char *hooks);

/* The class file event of java.jvmti. */
void JNICALL patch_retransformed_class(jvmtiEnv *jvmti, JNIEnv *env, jclass class, jobject loader, const char *name,
                                       jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                                       unsigned char **new_bytes);
