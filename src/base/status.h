/* Why something failed, in words fit for the report. */
#pragma once

#include <stdbool.h>

typedef enum {
    STATUS_OK,
    STATUS_UNSUPPORTED, /* the input is valid but beyond Bromo */
    STATUS_NO_MEMORY,
    STATUS_TRANSIENT,  /* the environment failed; the same request may work later */
    STATUS_TOO_COSTLY, /* it would take longer than the job is worth */
    STATUS_BUG,
} StatusCode;

typedef struct {
    StatusCode code;
    char message[500];
} Status;

/* Returns false, so that a function can fail in one statement. */
bool status_fail(Status *status, StatusCode code, const char *format, ...) __attribute__((format(printf, 3, 4)));
