/* Methods that call Bromo's hooks. Classes are patched as the JVM shows their files, so the hooks survive other agents'
 * retransformations and redefinitions. */
#pragma once

#include "classfile/wrap.h"
#include "jvm/jvm.h"

/* Wraps a method of a loaded class, from its next invocation on; running frames keep their code. Copies `wrap`. One
 * with the same method and hooks is not added twice. Insertions are by the code that jvm_class_file() shows, which has
 * no hooks; the wrap lapses if that code is redefined. */
bool jvm_wrap_method(JNIEnv *env, jclass class, const Wrap *wrap, Status *status);

/* For the class file event. `class` is null if it is being loaded. Sets nothing if there is no change. */
void patch_class(JNIEnv *env, jclass class, jobject loader, const char *name, const uint8_t *bytes, size_t size,
                 unsigned char **new_bytes, jint *new_size);

/* class_bytes.c: the event is on while more have asked for it than have finished. */
void watch_class_files(bool on);
