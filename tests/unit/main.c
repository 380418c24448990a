/* unit [--list | name]: lists the tests, or runs one, or runs all. */
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "unit.h"

typedef struct {
    const char *name;
    void (*body)(Arena *arena);
    Arena arena;
} Test;

static Test tests[256];
static size_t test_count;

void unit_register(const char *name, void (*body)(Arena *arena)) {
    if (test_count == COUNT_OF(tests))
        abort();
    tests[test_count++] = (Test){name, body};
}

uint64_t unit_random(void) {
    static uint64_t count;
    return hash_combine(0, count++);
}

uint8_t *exact_copy(const void *bytes, size_t size) {
    uint8_t *copy = malloc(MAX(size, 1));
    if (!copy)
        abort();
    return memcpy(copy, bytes, size);
}

static void run_body(void *context) {
    Test *test = context;
    test->body(&test->arena);
}

static void run_in_arena(void **state) {
    Test *test = *state;
    if (!arena_try(&test->arena, run_body, test))
        fail_msg("bailed out: %s", test->arena.status.message);
    arena_release(&test->arena);
}

int main(int argc, char **argv) {
    int failures = 0, matches = 0;
    for (Test *test = tests; test < tests + test_count; test++) {
        if (argc > 1 && same_text(argv[1], "--list"))
            puts(test->name);
        else if (argc == 1 || same_text(argv[1], test->name))
            failures += cmocka_run_group_tests(
                ((struct CMUnitTest[]){{test->name, run_in_arena, .initial_state = test}}), NULL, NULL);
        else
            continue;
        matches++;
    }
    if (!matches)
        fputs("there is no such test\n", stderr);
    return failures || !matches ? EXIT_FAILURE : EXIT_SUCCESS;
}
