/* What HotSpot exports about itself for debuggers: the layout of its structs, its statics and its flags. Each of these
 * gives null, or a negative number, if this JVM has no such thing. */
#pragma once

#include <stdint.h>

void *hotspot_symbol(const char *name);
int64_t hotspot_field_offset(const char *type, const char *field);
void *hotspot_static(const char *type, const char *field);
/* The address of the value of an -XX flag. */
void *hotspot_flag(const char *name);
