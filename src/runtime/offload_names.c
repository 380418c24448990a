#include "runtime/offload_names.h"

#include <ctype.h>

static const char blanks[] = " \t\r\n";

static const char *trimmed(Arena *arena, const char *start, const char *end) {
    while (start < end && strchr(blanks, *start))
        start++;
    while (start < end && strchr(blanks, end[-1]))
        end--;
    return arena_string(arena, start, (size_t)(end - start));
}

static OffloadName parse_entry(Arena *arena, const char *typed) {
    const char *colons = strstr(typed, "::"), *mark = colons ? colons : strchr(typed, '#');
    const char *split = mark ? mark : strrchr(typed, '.'), *end = typed + strlen(typed);
    OffloadName name = {typed, typed, "*", mark != NULL};
    if (split) {
        name.class = trimmed(arena, typed, split);
        name.method = trimmed(arena, split + (colons ? 2 : 1), end);
    }
    if (strpbrk(typed, "()"))
        bail(arena, STATUS_UNSUPPORTED, "bromo.offload has '%s', but takes no parameters: a name covers every overload",
             typed);
    if (!*name.class || !*name.method || strpbrk(name.class, " \t\r\n:#*;") || strpbrk(name.method, " \t\r\n:#.;") ||
        (strchr(name.method, '*') && name.method[1]))
        bail(arena, STATUS_UNSUPPORTED,
             "bromo.offload has '%s', but takes pkg.Class::method or pkg.Class::*, with commas between them", typed);
    return name;
}

OffloadNameVec offload_names_parse(Arena *arena, const char *list) {
    OffloadNameVec names = {0};
    for (const char *at = list; *at; at += *at == ',') {
        const char *typed = trimmed(arena, at, at + strcspn(at, ","));
        at += strcspn(at, ",");
        if (*typed)
            vec_push(arena, &names, parse_entry(arena, typed));
    }
    return names;
}

/* People write a nested class with a dot, and the JVM with a dollar. */
static int plain(char letter) {
    return letter == '/' || letter == '$' ? '.' : letter;
}

static bool same_class(const char *x, const char *y) {
    for (; *x && plain(*x) == plain(*y); x++)
        y++;
    return !*x && !*y;
}

const char *offload_name_method(const OffloadName *name, const char *class) {
    return same_class(name->class, class)                           ? name->method
           : !name->has_separator && same_class(name->typed, class) ? "*"
                                                                    : NULL;
}

/* Levenshtein's, where a change of case counts for half. */
static size_t distance(Arena *arena, const char *x, const char *y) {
    size_t length = strlen(y), *row = arena_array(arena, size_t, length + 1);
    for (size_t k = 0; k <= length; k++)
        row[k] = 2 * k;
    for (; *x; x++) {
        size_t diagonal = row[0];
        row[0] += 2;
        for (size_t k = 1; k <= length; k++) {
            size_t change = plain(*x) == plain(y[k - 1])                         ? 0
                            : tolower((uint8_t)*x) == tolower((uint8_t)y[k - 1]) ? 1
                                                                                 : 2;
            size_t best = MIN(MIN(row[k], row[k - 1]) + 2, diagonal + change);
            diagonal = row[k];
            row[k] = best;
        }
    }
    return row[length];
}

static const char *simple_name(const char *name) {
    const char *start = name + strlen(name);
    while (start > name && plain(start[-1]) != '.')
        start--;
    return start;
}

void nearest_offer(Nearest *nearest, const char *candidate, const char *shown) {
    size_t whole = distance(nearest->arena, nearest->wanted, candidate);
    size_t simple = distance(nearest->arena, simple_name(nearest->wanted), simple_name(candidate)) + 1;
    size_t far = MIN(whole, simple);
    for (size_t i = 0; i < NEAREST_COUNT; i++)
        if (nearest->names[i] && same_text(nearest->names[i], shown))
            return;
    for (size_t i = 0; i < NEAREST_COUNT && shown; i++) {
        if (nearest->names[i] && nearest->distances[i] <= far)
            continue;
        const char *displaced = nearest->names[i];
        size_t displaced_far = nearest->distances[i];
        nearest->names[i] = shown;
        nearest->distances[i] = far;
        shown = displaced;
        far = displaced_far;
    }
}

const char *nearest_text(const Nearest *nearest) {
    Text text = {nearest->arena};
    for (size_t i = 0; i < NEAREST_COUNT && nearest->names[i]; i++)
        text_printf(&text, "%s%s",
                    i                   ? ", "
                    : nearest->names[1] ? "; the nearest are "
                                        : "; the nearest is ",
                    nearest->names[i]);
    return text_string(&text);
}
