/* TEST(name) { ... } defines a cmocka test. It gets `arena`, which is released afterwards; a bailout fails it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

void unit_register(const char *name, void (*body)(Arena *arena));

#define TEST(name) \
    static void name(Arena *arena); \
    __attribute__((constructor)) static void register_##name(void) { \
        unit_register(#name, name); \
    } \
    static void name(__attribute__((unused)) Arena *arena)

#define assert_contains(text, part) \
    do { \
        if (!strstr(text, part)) \
            fail_msg("'%s' lacks '%s'", text, part); \
    } while (0)

/* The same sequence on every run. */
uint64_t unit_random(void);
/* A copy from malloc() of exactly this size, so that AddressSanitizer sees any access past it. */
uint8_t *exact_copy(const void *bytes, size_t size);
