/* A launch costs the host more than a small kernel costs the GPU. So small kernels wait in a batch, and a batch that
 * has been seen before is replayed as a CUDA graph. */
#include "device/cuda/queue.h"

#include <stdlib.h>

#include "base/clock.h"
#include "device/cuda/channel.h"

/* A multiple of the short periods that loops have, so that their batches repeat. */
enum { BATCH_LAUNCHES = 120, FEWEST_IN_GRAPH = 4, BATCH_WORDS = 8192, RECORDINGS = 32 };
/* In the operations of Ranges.work: a few microseconds. */
static const double small_kernel_work = 2e7;

/* A launch in a batch is these words, and then its parameters. */
enum { WORD_FUNCTION, WORD_BLOCKS, WORD_BLOCK_SIZE, WORD_SHARED_BYTES, WORD_PARAMETER_COUNT, HEADER_WORDS };

struct Queue {
    Channel *channel;
    bool timed, starts_clock;
    uint32_t launches, size;
    int64_t words[BATCH_WORDS];
};

typedef struct {
    int64_t *words;
    uint32_t size;
    CuHandle graph; /* null until the batch comes again */
    uint64_t last_use;
} Recording;

static struct {
    pthread_mutex_t lock;
    Recording all[RECORDINGS];
    uint64_t uses;
} recordings = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool launch_each(Queue *queue, Status *status) {
    void *parameters[CU_MOST_PARAMETERS];
    for (int64_t *at = queue->words; at < queue->words + queue->size; at += HEADER_WORDS + at[WORD_PARAMETER_COUNT]) {
        for (int64_t i = 0; i < at[WORD_PARAMETER_COUNT]; i++)
            parameters[i] = at + HEADER_WORDS + i;
        if (!CU(status, cuLaunchKernel, (CuHandle)at[WORD_FUNCTION], (unsigned)at[WORD_BLOCKS], 1, 1,
                (unsigned)at[WORD_BLOCK_SIZE], 1, 1, (unsigned)at[WORD_SHARED_BYTES], queue->channel->stream,
                parameters, NULL))
            return false;
    }
    return true;
}

static void erase(Recording *recording) {
    if (recording->graph)
        driver.cuGraphExecDestroy(recording->graph);
    free(recording->words);
    *recording = (Recording){0};
}

/* Null if the driver cannot; nothing has run either way. */
static CuHandle record(Queue *queue) {
    Status ignored;
    CuHandle stream = queue->channel->stream, captured = NULL, graph = NULL;
    if (!CU(&ignored, cuStreamBeginCapture, stream, CU_CAPTURE_RELAXED))
        return NULL;
    bool whole = launch_each(queue, &ignored);
    if (CU(&ignored, cuStreamEndCapture, stream, &captured) && whole &&
        !CU(&ignored, cuGraphInstantiateWithFlags, &graph, captured, 0))
        graph = NULL;
    if (captured)
        driver.cuGraphDestroy(captured);
    return graph;
}

static CuHandle graph_for(Queue *queue) {
    size_t bytes = queue->size * sizeof *queue->words;
    Recording *oldest = recordings.all;
    for (Recording *known = recordings.all; known < recordings.all + RECORDINGS; known++) {
        if (known->size == queue->size && memcmp(known->words, queue->words, bytes) == 0) {
            known->last_use = ++recordings.uses;
            return known->graph ? known->graph : (known->graph = record(queue));
        }
        oldest = known->last_use < oldest->last_use ? known : oldest;
    }
    erase(oldest);
    int64_t *words = malloc(bytes);
    if (words)
        *oldest = (Recording){memcpy(words, queue->words, bytes), queue->size, NULL, ++recordings.uses};
    return NULL;
}

static bool launch_batch(Queue *queue, Status *status) {
    if (queue->launches < FEWEST_IN_GRAPH)
        return launch_each(queue, status);
    pthread_mutex_lock(&recordings.lock);
    CuHandle graph = graph_for(queue);
    bool replayed = graph && CU(status, cuGraphLaunch, graph, queue->channel->stream);
    pthread_mutex_unlock(&recordings.lock);
    return graph ? replayed : launch_each(queue, status);
}

/* Needs the context. */
static bool submit(Queue *queue, Status *status) {
    bool submitted =
        (!queue->starts_clock || CU(status, cuEventRecord, queue->channel->started, queue->channel->stream)) &&
        launch_batch(queue, status);
    queue->starts_clock = false;
    queue->launches = queue->size = 0;
    return submitted;
}

static bool enter_and_submit(Queue *queue, Status *status) {
    bool entered = context_enter(status), submitted = entered && submit(queue, status);
    if (entered)
        context_leave();
    return submitted || device_lose(cuda_device(), status);
}

static Queue *new_queue(bool timed, Status *status) {
    Queue *queue = malloc(sizeof *queue);
    if (!queue) {
        status_fail(status, STATUS_NO_MEMORY, "out of native memory");
        return NULL;
    }
    if (!(queue->channel = channel_acquire(0, status))) {
        free(queue);
        return NULL;
    }
    queue->timed = queue->starts_clock = timed;
    queue->launches = queue->size = 0;
    return queue;
}

/* Most launches need not enter the context: the queue's channel holds it, so a function that is loaded stays so. */
static bool prepare(Queue **link, const Code *code, bool timed, Status *status) {
    if (*link && code->function)
        return device_is_usable(cuda_device(), status);
    if (!context_enter(status))
        return false;
    bool ready = module_function(code, status) && (*link || (*link = new_queue(timed, status)));
    context_leave();
    return ready;
}

bool queue_add(Queue **link, const Code *code, Grid *grid, Status *status) {
    const Launch *launch = grid->launch;
    if (!prepare(link, code, launch->timed, status))
        return false;
    Queue *queue = *link;
    CuHandle function = code->function;
    uint32_t count = launch->graph->args.count;
    bool is_small = launch->ranges->work * launch->count < small_kernel_work;
    while (grid_next_part(grid)) {
        const int64_t head[HEADER_WORDS + GRID_FIXED_PARAMETERS] = {(intptr_t)function,
                                                                    grid->blocks,
                                                                    grid->block_size,
                                                                    code->shared_bytes,
                                                                    GRID_FIXED_PARAMETERS + count,
                                                                    launch->first,
                                                                    launch->count,
                                                                    0,
                                                                    0,
                                                                    0,
                                                                    0,
                                                                    grid->start,
                                                                    grid->end};
        memcpy(queue->words + queue->size, head, sizeof head);
        memcpy(queue->words + queue->size + COUNT_OF(head), launch->args, count * sizeof *launch->args);
        queue->size += (uint32_t)COUNT_OF(head) + count;
        bool is_full =
            ++queue->launches == BATCH_LAUNCHES || queue->size + HEADER_WORDS + CU_MOST_PARAMETERS > BATCH_WORDS;
        if ((is_full || !is_small) && !enter_and_submit(queue, status))
            return false;
    }
    return true;
}

bool queue_finish(Queue *queue, int64_t *kernel_ns, Status *status) {
    Channel *channel = queue->channel;
    float milliseconds = 0;
    bool finished = context_enter(status);
    if (finished) {
        finished =
            submit(queue, status) && (!queue->timed || CU(status, cuEventRecord, channel->finished, channel->stream));
        finished &= CU(status, cuStreamSynchronize, channel->stream);
        if (finished && queue->timed)
            driver.cuEventElapsedTime(&milliseconds, channel->started, channel->finished);
        context_leave();
    }
    *kernel_ns += (int64_t)((double)milliseconds * MILLISECOND);
    if (!finished)
        device_lose(cuda_device(), status);
    channel_release(channel);
    free(queue);
    return finished;
}

void queue_forget_graphs(void) {
    pthread_mutex_lock(&recordings.lock);
    for (Recording *known = recordings.all; known < recordings.all + RECORDINGS; known++)
        erase(known);
    pthread_mutex_unlock(&recordings.lock);
}
