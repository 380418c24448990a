/* A string that grows in an arena. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/arena.h"

typedef struct {
    Arena *arena;
    Vec(char) chars;
} Text;

void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vprintf(Text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

static inline const char *text_string(const Text *text) {
    return text->chars.items ? text->chars.items : "";
}

static inline bool same_text(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
