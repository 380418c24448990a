#include "diag/json.h"

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

json_t *json_from_jvm(const char *text) {
    unsigned char converted[2 * sizeof(Status)];
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at && length + 4 < sizeof converted;) {
        size_t size = *at < 0x80 ? 1 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4, left = strnlen((const char *)at, 6);
        if (left == 6 && at[0] == 0xED && at[1] >> 4 == 0xA && at[3] == 0xED && at[4] >> 4 == 0xB) {
            uint32_t point = 0x10000 + ((at[1] & 15U) << 16 | (at[2] & 63U) << 10 | (at[4] & 15U) << 6 | (at[5] & 63U));
            for (int shift = 18; shift >= 0; shift -= 6)
                converted[length++] =
                    (unsigned char)(shift == 18 ? 0xF0 | point >> shift : 0x80 | (point >> shift & 63));
            at += 6;
            continue;
        }
        size = MIN(size, left);
        json_t *valid = json_stringn((const char *)at, size);
        memcpy(converted + length, valid ? at : (const unsigned char *)"????", size);
        json_decref(valid);
        length += size;
        at += size;
    }
    return json_stringn((const char *)converted, length);
}
