/* Systems of linear constraints over the integers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_VARIABLES = 24, MAX_CONSTRAINTS = 128 };

typedef struct {
    int64_t factors[MAX_VARIABLES];
    int64_t constant;
} Form;

/* Each form is at least zero, or is exactly zero. */
typedef struct {
    uint32_t count;
    Form forms[MAX_CONSTRAINTS];
    bool exact[MAX_CONSTRAINTS];
} System;

/* *sum += factor * *term. False, with *sum spoilt, if a number grows too large. */
bool form_add(Form *sum, int64_t factor, const Form *term);
bool form_is_constant(const Form *form);
/* A system that is full leaves the constraint out. */
void system_add(System *system, const Form *form, bool exact);
/* False only if no integers satisfy it. Uses the system up. */
bool system_may_hold(System *system);
