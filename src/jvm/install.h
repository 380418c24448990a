/* What the steps of start-up share. */
#pragma once

#include "jvm/jvm.h"

typedef struct {
    JNIEnv *env;
    Arena arena;
    jobject agent;
} Installation;

static inline void require(Installation *it, bool holds, const char *what) {
    if (caught(it->env) || !holds)
        bail(&it->arena, STATUS_UNSUPPORTED, "%s", what);
}

/* glue.c */
bool read_options(JNIEnv *env, jobjectArray names_and_values, Status *status);
void define_glue(Installation *it);
void start_runtime(int64_t heap_size);
void stop_runtime(void);
