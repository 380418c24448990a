/* Whether the glue can run on this JDK. */
#pragma once

#include "jvm/jvm.h"

#define GLUE_PREFIX "java/util/stream/Bromo"

/* Ask before the program can first reach the glue. The first answer of no prints why. It initialises every glue class,
 * perhaps before `main`, so their initialisers must not touch what a program may configure, such as the common pool. */
bool glue_links(JNIEnv *env);
bool register_gate(JNIEnv *env);

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} GlueFile;

/* Steps through the glue's class files, superclasses first. Start from all zeroes. */
bool next_glue_file(GlueFile *file);
