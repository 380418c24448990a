/* Zeroed memory that is freed all at once, and the bailout that makes allocation infallible for its callers.
 * An arena belongs to one thread at a time. bail() unwinds to the innermost arena_try(), so never call it across
 * JVM or driver frames, or with a lock held. */
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdnoreturn.h>

#include "base/status.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct Arena {
    struct ArenaChunk *chunks;
    char *next, *end;
    size_t size;
    size_t limit;      /* of `size`; 0 for none */
    int64_t deadline;  /* by thread_clock_ns(), after which it cannot grow; 0 for none */
    int64_t helper_ns; /* the processor time that a helper process has spent on its work */
    bool overdraws;    /* its work can no longer be given up, so the budget (budget.h) may not refuse it */
    jmp_buf *bailout;
    Status status;
} Arena;

#define ARENA_PAST_DEADLINE "compiling it takes longer than its time on the JVM has so far paid for"

/* Runs `work`. Returns false, with the reason in arena->status, if it bailed out. */
bool arena_try(Arena *arena, void (*work)(void *context), void *context);
/* Likewise, for work that may be repeated but not given up: a shortage of memory is waited out, for a tenth of a
 * second. */
bool arena_persist(Arena *arena, void (*work)(void *context), void *context);
/* Runs `work`, which counts towards neither `size`, `limit` nor `deadline`. */
void arena_exempt(Arena *arena, void (*work)(void *context), void *context);
bool arena_is_late(const Arena *arena);
/* For a process that is ending: the JVM waits 0.3 s for threads that are in native code. */
void arena_end_all_deadlines(void);
noreturn void bail(Arena *arena, StatusCode code, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Passes on a failure that was reported by value, or caught by arena_try(). */
noreturn void bail_with(Arena *arena, const Status *status);
void arena_release(Arena *arena);

void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
/* Not zeroed: for a large table that is about to be filled. */
void *arena_alloc_dirty(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
char *arena_string(Arena *arena, const char *start, size_t length) __attribute__((returns_nonnull));
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3), returns_nonnull));

#define arena_array(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (size_t)(count)))
#define arena_dirty_array(arena, T, count) ((T *)arena_alloc_dirty(arena, sizeof(T) * (size_t)(count)))
#define arena_new(arena, T) arena_array(arena, T, 1)

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

/* A growable array in an arena. All zeroes is an empty one; growth moves the items. */
#define Vec(T) \
    struct { \
        T *items; \
        uint32_t count, capacity; \
    }

void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size, bool zeroed)
    __attribute__((returns_nonnull));

#define vec_reserve(arena, vec, needed) \
    ((vec)->items = vec_grow(arena, (void *)(vec)->items, &(vec)->capacity, needed, sizeof *(vec)->items, true))
/* Likewise, but the new room is not zeroed. */
#define vec_reserve_dirty(arena, vec, needed) \
    ((vec)->items = vec_grow(arena, (void *)(vec)->items, &(vec)->capacity, needed, sizeof *(vec)->items, false))
#define vec_push(arena, vec, ...) \
    do { \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__; \
        if ((vec)->count == (vec)->capacity) \
            vec_reserve(arena, vec, (size_t)(vec)->count + 1); \
        (vec)->items[(vec)->count++] = pushed_; \
    } while (0)
/* `item` points at each item in turn. The body must not push. */
#define vec_each(item, vec) \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item != (vec)->items + (vec)->count; item++)
/* Gives a vector, which was copied by value, items of its own. */
#define vec_detach(arena, vec) \
    ((vec)->items = arena_copy(arena, (vec)->items, (vec)->count * sizeof *(vec)->items), \
     (vec)->capacity = (vec)->count)
