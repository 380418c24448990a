#pragma once

#include <jansson.h>

/* The JVM's names are in modified UTF-8, which splits a character beyond the basic plane into two surrogates. A
 * message may also have been cut in the middle of a character. */
json_t *json_from_jvm(const char *text);
