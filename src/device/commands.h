/* Staged copies and a grid's bookkeeping, for any device whose commands go through an ordered queue. */
#pragma once

#include "device/grid.h"

typedef struct Commands Commands;

/* For one thread at a time. A command may still be running when its call returns. */
struct Commands {
    bool (*copy)(Commands *commands, uint64_t address, void *host, size_t size, bool upload, Status *status);
    bool (*fill)(Commands *commands, uint64_t address, uint8_t byte, size_t size, Status *status);
    bool (*wait)(Commands *commands, Status *status);
    /* Optional, for marks that nearly always turn out to be all set. Queues a count of the span's marks into `counts`,
     * in the buffer, or gives false. The other reads those counts after a wait. */
    bool (*count_marks)(Commands *commands, uint64_t base, const Span *span, void *counts);
    bool (*counted_all)(const Span *span, const void *counts);
    void *buffer; /* that the device reaches quickly */
    size_t buffer_size;
    /* While it is idle: see channels.h. */
    Commands *next;
    int64_t released;
};

enum { SMALLEST_STAGING = 256 << 10 };

/* The size of buffer with which commands_move() goes in one step. It works with any from SMALLEST_STAGING up. */
size_t staged_size(const Span *spans, uint32_t count);
/* As Device.move. */
bool commands_move(Commands *commands, Heap *heap, uint64_t base, const Span *spans, uint32_t count, bool upload,
                   Status *status);

/* In bytes: what grid->parameters[slot] points at. */
size_t grid_parameter_size(const Grid *grid, uint32_t slot);
/* These go before a grid's first part and after its last. The second waits, and sets the launch's outcome. They need a
 * buffer of SMALLEST_STAGING. */
bool commands_begin_grid(Commands *commands, const Grid *grid, Status *status);
bool commands_end_grid(Commands *commands, const Grid *grid, Status *status);
