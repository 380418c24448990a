#include "base/text.h"

#include <stdio.h>

void text_vprintf(Text *text, const char *format, va_list arguments) {
    size_t room = 128;
    for (;;) {
        vec_reserve(text->arena, &text->chars, text->chars.count + room);
        room = text->chars.capacity - text->chars.count;
        va_list copy;
        va_copy(copy, arguments);
        size_t length = (size_t)vsnprintf(text->chars.items + text->chars.count, room, format, copy);
        va_end(copy);
        if (length < room) {
            text->chars.count += (uint32_t)length;
            return;
        }
        room = length + 1;
    }
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}
