#include "base/arena.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/clock.h"

enum {
    ALIGNMENT = 16,
    SMALLEST_CHUNK = 8 << 10,
    LARGEST_CHUNK = 1 << 20,
    HUGE_PAGE = 2 << 20,
    SPARE_BYTES = 192 << 20
};

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size;       /* what it takes of the budget */
    int64_t last_used; /* of a spare */
    bool mapped;       /* or else it came from calloc() */
    _Alignas(ALIGNMENT) char bytes[];
} ArenaChunk;

static bool trim_spare_chunks(Spares *spares, int64_t time);

/* A launch's tables are touched once, so faulting them in would be most of their cost. Large chunks are therefore in
 * huge pages, and a bounded few are kept for the next launch. */
static struct {
    Spares spares;
    pthread_mutex_t lock;
    ArenaChunk *chunks; /* the most recently used first */
} spare = {{trim_spare_chunks}, PTHREAD_MUTEX_INITIALIZER};

static bool trim_spare_chunks(Spares *spares, int64_t time) {
    (void)spares;
    pthread_mutex_lock(&spare.lock);
    ArenaChunk **link = &spare.chunks;
    for (size_t kept = 0; *link && (*link)->last_used >= time && kept + (*link)->size <= SPARE_BYTES;) {
        kept += (*link)->size;
        link = &(*link)->next;
    }
    ArenaChunk *dropped = *link;
    *link = NULL;
    bool left = spare.chunks != NULL;
    pthread_mutex_unlock(&spare.lock);
    for (ArenaChunk *next; dropped; dropped = next) {
        next = dropped->next;
        budget_return(dropped->size);
        munmap(dropped, dropped->size);
    }
    return left;
}

static ArenaChunk *take_spare_chunk(size_t size) {
    pthread_mutex_lock(&spare.lock);
    ArenaChunk **link = &spare.chunks;
    while (*link && (*link)->size != size)
        link = &(*link)->next;
    ArenaChunk *chunk = *link;
    if (chunk)
        *link = chunk->next;
    pthread_mutex_unlock(&spare.lock);
    return chunk;
}

static void keep_spare_chunk(ArenaChunk *chunk) {
    chunk->last_used = clock_ns();
    pthread_mutex_lock(&spare.lock);
    chunk->next = spare.chunks;
    spare.chunks = chunk;
    pthread_mutex_unlock(&spare.lock);
    if (trim_spare_chunks(&spare.spares, INT64_MIN))
        budget_watch(&spare.spares);
}

/* An arena's first megabyte is never refused, so that a full budget cannot stop small jobs, or the reporting of it. */
static void take_from_budget(Arena *arena, size_t size) {
    if (arena->overdraws || arena->size + size <= LARGEST_CHUNK)
        budget_charge(size);
    else if (!budget_reserve(size))
        bail(arena, STATUS_NO_MEMORY, "it needs more memory than the %zu MB that bromo.memory allows",
             budget_limit() >> 20);
}

static atomic_bool have_deadlines_passed;

bool arena_is_late(const Arena *arena) {
    return arena->deadline && (have_deadlines_passed || thread_clock_ns() > arena->deadline);
}

void arena_end_all_deadlines(void) {
    have_deadlines_passed = true;
}

static ArenaChunk *new_chunk(Arena *arena, size_t wanted, bool zeroed) {
    if (arena_is_late(arena))
        bail(arena, STATUS_TOO_COSTLY, ARENA_PAST_DEADLINE);
    bool mapped = wanted > sizeof(ArenaChunk) + LARGEST_CHUNK;
    size_t size = mapped ? align_up(wanted, HUGE_PAGE) : wanted;
    ArenaChunk *chunk = mapped ? take_spare_chunk(size) : NULL;
    if (chunk) {
        memset(chunk, 0, zeroed ? wanted : 0);
    } else {
        take_from_budget(arena, size);
        chunk = mapped ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : calloc(1, size);
        if (!chunk || chunk == MAP_FAILED) {
            budget_return(size);
            bail(arena, STATUS_NO_MEMORY, "out of native memory");
        }
        if (mapped)
            madvise(chunk, size, MADV_HUGEPAGE);
    }
    chunk->size = size;
    chunk->mapped = mapped;
    return chunk;
}

bool arena_try(Arena *arena, void (*work)(void *context), void *context) {
    jmp_buf here;
    jmp_buf *outer = arena->bailout;
    arena->bailout = &here;
    arena->status.code = STATUS_OK;
    if (setjmp(here) == 0) {
        work(context);
        arena->status.code = STATUS_OK;
    }
    arena->bailout = outer;
    return arena->status.code == STATUS_OK;
}

bool arena_persist(Arena *arena, void (*work)(void *context), void *context) {
    enum { MOST_TRIES = 100, MICROSECONDS_BETWEEN = 1000 };
    arena->overdraws = true;
    for (int tries = 1; !arena_try(arena, work, context); tries++) {
        if (arena->status.code != STATUS_NO_MEMORY || tries == MOST_TRIES)
            return false;
        usleep(MICROSECONDS_BETWEEN);
    }
    return true;
}

void arena_exempt(Arena *arena, void (*work)(void *context), void *context) {
    size_t size = arena->size, limit = arena->limit;
    int64_t left_ns = arena->deadline ? arena->deadline - thread_clock_ns() : 0, deadline = arena->deadline;
    arena->limit = 0;
    arena->deadline = 0;
    bool done = arena_try(arena, work, context);
    arena->size = size;
    arena->limit = limit;
    arena->deadline = deadline ? thread_clock_ns() + left_ns : 0;
    if (!done)
        bail_with(arena, &arena->status);
}

void bail(Arena *arena, StatusCode code, const char *format, ...) {
    Status status = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status.message, sizeof status.message, format, arguments);
    va_end(arguments);
    bail_with(arena, &status);
}

void bail_with(Arena *arena, const Status *status) {
    memmove(&arena->status, status, sizeof *status);
    longjmp(*arena->bailout, 1);
}

void arena_release(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        if (chunk->mapped) {
            keep_spare_chunk(chunk);
        } else {
            budget_return(chunk->size);
            free(chunk);
        }
    }
    arena->next = arena->end = NULL;
    arena->size = 0;
}

static char *add_chunk(Arena *arena, size_t size, bool zeroed) {
    if (arena->limit && size > arena->limit - MIN(arena->limit, arena->size))
        bail(arena, STATUS_UNSUPPORTED, "it needs more than %zu MB of working memory", arena->limit >> 20);
    ArenaChunk *chunk = new_chunk(arena, sizeof *chunk + size, zeroed);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->size += size;
    return chunk->bytes;
}

static void *allocate(Arena *arena, size_t size, bool zeroed) {
    size = align_up(MAX(size, 1), ALIGNMENT);
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        size_t usual = MIN(MAX(arena->size, SMALLEST_CHUNK), LARGEST_CHUNK);
        if (size > usual / 2)
            return add_chunk(arena, size, zeroed);
        arena->next = add_chunk(arena, usual, true);
        arena->end = arena->next + usual;
    }
    arena->next += size;
    return arena->next - size;
}

void *arena_alloc(Arena *arena, size_t size) {
    return allocate(arena, size, true);
}

void *arena_alloc_dirty(Arena *arena, size_t size) {
    return allocate(arena, size, false);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *start, size_t length) {
    return memcpy(arena_alloc(arena, length + 1), start, length);
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size, bool zeroed) {
    if (items && needed <= *capacity)
        return items;
    if (needed > INT32_MAX)
        bail(arena, STATUS_UNSUPPORTED, "a table would pass 2^31 entries");
    size_t grown = MAX(MAX(needed, (size_t)*capacity * 2), 4);
    void *moved = allocate(arena, grown * item_size, zeroed);
    if (items)
        memcpy(moved, items, *capacity * item_size);
    *capacity = (uint32_t)grown;
    return moved;
}
