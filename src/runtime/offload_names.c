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

static OffloadName parse_entry(Arena *arena, const char *property, const char *typed) {
    const char *colons = strstr(typed, "::"), *mark = colons ? colons : strchr(typed, '#');
    const char *split = mark ? mark : strrchr(typed, '.'), *end = typed + strlen(typed);
    OffloadName name = {typed, typed, "*", mark != NULL};
    if (split) {
        name.class = trimmed(arena, typed, split);
        name.method = trimmed(arena, split + (colons ? 2 : 1), end);
        name.may_be_package = !mark && same_text(name.method, "*");
    }
    const char *takes = NULL;
    if (strpbrk(typed, "()"))
        takes = "no parameters: a name covers every overload";
    else if (!*name.class || !*name.method || strpbrk(name.class, " \t\r\n:#*;") ||
             strpbrk(name.method, " \t\r\n:#.;") || (strchr(name.method, '*') && name.method[1]))
        takes = "pkg.Class::method, pkg.Class or pkg.*, with commas between them";
    name.mistake = takes ? arena_format(arena, "%s has '%s', but takes %s", property, typed, takes) : NULL;
    return name;
}

/* Blanks end an entry too, unless they are beside its punctuation, as in `Class :: method`. */
static const char *end_of_entry(const char *at) {
    static const char punctuation[] = ":#.";
    for (;;) {
        const char *end = at + strcspn(at, ", \t\r\n");
        at = end + strspn(end, blanks);
        if (!*at || *at == ',' || !(strchr(punctuation, end[-1]) || strchr(punctuation, *at)))
            return end;
    }
}

OffloadNameVec offload_names_parse(Arena *arena, const char *property, const char *list) {
    OffloadNameVec names = {0};
    for (const char *at = list, *end; *(at += strspn(at, ", \t\r\n")); at = end) {
        end = end_of_entry(at);
        vec_push(arena, &names, parse_entry(arena, property, trimmed(arena, at, end)));
    }
    return names;
}

/* People write a nested class with a dot, and the JVM with a dollar. */
static int plain(char letter) {
    return letter == '/' || letter == '$' ? '.' : letter;
}

/* Whether `class` starts with `name`, and then either ends or goes on with one of `marks`. */
static bool leads(const char *name, const char *class, const char *marks) {
    for (; *name && plain(*name) == plain(*class); name++)
        class ++;
    return !*name && (!*class || strchr(marks, *class));
}

const char *offload_name_method(const OffloadName *name, const char *class) {
    if (name->mistake)
        return NULL;
    if (leads(name->class, class, name->may_be_package ? "./" : ""))
        return name->method;
    return !name->has_separator && leads(name->typed, class, "") ? "*" : NULL;
}

bool offload_name_covers(const OffloadName *name, const char *class, const char *method) {
    static const char lambda[] = "lambda$";
    const char *wanted = offload_name_method(name, class);
    if (!wanted)
        return !name->mistake && !name->has_separator &&
               leads(name->may_be_package ? name->class : name->typed, class, "$");
    return same_text(wanted, "*") || same_text(wanted, method) ||
           (starts_with(method, lambda) && leads(wanted, method + strlen(lambda), "$"));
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
