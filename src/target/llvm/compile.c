#include "target/llvm/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/clock.h"
#include "base/disk_cache.h"
#include "helper/protocol.h"

enum { TIMEOUT_SECONDS = 60, POLL_MS = 10 };
/* For a compilation, the helper may have what the budget has left. It gives that back at once, so a full budget does
 * not deny it what ordinary kernels need. A cgroup may. */
static const size_t least_memory = (size_t)160 << 20, most_memory = (size_t)4 << 30;

/* Most of -O2 would only cost time. Where items run one at a time, LLVM may still vectorise their inner loops, or
 * pack the scalars that the program's own vectors became. */
#define CPU_PASSES(more) \
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm,loop-deletion)," \
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg" more ")"
static const char vector_passes[] = CPU_PASSES(""),
                  scalar_passes[] =
                      CPU_PASSES(",loop(indvars),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg"),
                  packing_passes[] = CPU_PASSES(",loop(indvars),slp-vectorizer,vector-combine,instcombine<no-verify-"
                                                "fixpoint>,early-cse,loop-mssa(licm),simplifycfg");

static bool stop_if_idle(Spares *spares, int64_t time);

/* There is one, and compilations take turns at it. */
static struct {
    Spares spares;
    pthread_mutex_t lock;
    pid_t process; /* 0 if there is none */
    int socket;
    int64_t last_used;
} helper = {{stop_if_idle}, PTHREAD_MUTEX_INITIALIZER};

/* Returns whether it had run out of memory. */
static bool stop_helper(bool reaped) {
    int outcome = 0;
    if (!reaped && waitpid(helper.process, &outcome, WNOHANG) == 0) {
        kill(helper.process, SIGKILL);
        waitpid(helper.process, &outcome, 0);
    }
    close(helper.socket);
    helper.process = 0;
    return WIFEXITED(outcome) && WEXITSTATUS(outcome) == HELPER_OUT_OF_MEMORY;
}

/* It holds none of the budget, so a refused request does not stop it. */
static bool stop_if_idle(Spares *spares, int64_t time) {
    (void)spares;
    if (time == INT64_MAX || pthread_mutex_trylock(&helper.lock) != 0)
        return true;
    if (helper.process && helper.last_used < time)
        stop_helper(false);
    bool is_running = helper.process != 0;
    pthread_mutex_unlock(&helper.lock);
    return is_running;
}

static bool start_helper(const char *path, Status *status) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return status_fail(status, STATUS_TRANSIENT, "cannot start the LLVM helper: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    /* The program's files and sockets must close when it closes them. */
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int error = posix_spawn(&helper.process, path, &actions, NULL, (char *[]){(char *)path, NULL}, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    helper.socket = ends[0];
    if (error) {
        stop_helper(true);
        return status_fail(status, STATUS_TRANSIENT, "cannot start %s: %s", path, strerror(error));
    }
    struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    setsockopt(helper.socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(helper.socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    return true;
}

static bool transfer(bool sending, void *data, size_t size) {
    for (char *at = data; size > 0;) {
        errno = 0;
        ssize_t moved = sending ? send(helper.socket, at, size, MSG_NOSIGNAL) : recv(helper.socket, at, size, 0);
        if (moved <= 0 && errno != EINTR)
            return false;
        at += MAX(moved, 0);
        size -= (size_t)MAX(moved, 0);
    }
    return true;
}

/* Charges the arena with the helper's time. False if that passes its deadline before there is a reply. */
static bool await_reply(Arena *arena) {
    clockid_t clock;
    if (!arena->deadline || clock_getcpuclockid(helper.process, &clock) != 0)
        return true;
    int64_t used = read_clock(clock);
    for (int polls = 0; polls < TIMEOUT_SECONDS * 1000 / POLL_MS && !arena_is_late(arena); polls++) {
        bool is_ready = poll(&(struct pollfd){helper.socket, POLLIN}, 1, POLL_MS) > 0;
        int64_t more = MAX(read_clock(clock) - used, 0);
        used += more;
        arena->helper_ns += more;
        /* A reply is not thrown away for being late. */
        arena->deadline = MAX(arena->deadline - more, is_ready ? thread_clock_ns() + POLL_MS * MILLISECOND : 1);
        if (is_ready)
            return true;
    }
    return false;
}

/* Gives the reply, from malloc(); null on failure. */
static ReplyHeader *exchange(Arena *arena, const char *path, const char *const *parts, uint64_t *size, Status *status) {
    if (helper.process && waitpid(helper.process, NULL, WNOHANG) != 0)
        stop_helper(true);
    if (!helper.process && !start_helper(path, status))
        return NULL;
    uint64_t memory = MIN(MIN(MAX(budget_room(), least_memory), most_memory), budget_headroom() / 2);
    *size = sizeof memory;
    for (int i = 0; i < REQUEST_PARTS; i++)
        *size += strlen(parts[i]) + 1;
    bool sent = transfer(true, size, sizeof *size) && transfer(true, &memory, sizeof memory);
    for (int i = 0; i < REQUEST_PARTS; i++)
        sent = sent && transfer(true, (void *)parts[i], strlen(parts[i]) + 1);
    if (sent && !await_reply(arena)) {
        stop_helper(false);
        status_fail(status, STATUS_TOO_COSTLY, ARENA_PAST_DEADLINE);
        return NULL;
    }
    ReplyHeader *reply =
        sent && transfer(false, size, sizeof *size) && *size >= sizeof *reply ? calloc(*size + 1, 1) : NULL;
    bool received = reply && transfer(false, reply, *size);
    if (received && reply->succeeded)
        return reply;
    bool timed_out = errno == EAGAIN;
    if (stop_helper(false))
        status_fail(status, STATUS_NO_MEMORY, "LLVM needs more than the %zu MB that it may have", (size_t)memory >> 20);
    else if (received)
        status_fail(status, STATUS_BUG, "LLVM failed: %s", (const char *)(reply + 1));
    else if (timed_out)
        status_fail(status, STATUS_UNSUPPORTED, "LLVM took more than %d seconds", TIMEOUT_SECONDS);
    else
        status_fail(status, STATUS_TRANSIENT, "the LLVM helper ended before it answered");
    free(reply);
    return NULL;
}

typedef struct {
    Arena *arena;
    const ReplyHeader *reply;
    LlvmOutput output;
} Delivery;

static void keep_reply(void *context) {
    Delivery *delivery = context;
    delivery->output.bytes = arena_string(delivery->arena, (const char *)(delivery->reply + 1), delivery->output.size);
}

LlvmOutput llvm_compile(Arena *arena, const char *helper_path, const char *module, LlvmTarget target, int architecture,
                        const Graph *graph) {
    const char *passes = !graph->schedule.scalar ? vector_passes
                         : graph->vector_length  ? packing_passes
                                                 : scalar_passes;
    const char *parts[REQUEST_PARTS + 1] = {"x86_64-unknown-linux-gnu",
                                            target == TARGET_AVX512 ? "x86-64-v4" : "x86-64-v3", "", passes, module};
    if (target == TARGET_AVX512 && __builtin_cpu_supports("avx512vpopcntdq"))
        parts[REQUEST_FEATURES] = "+avx512vpopcntdq";
    if (target == TARGET_PTX) {
        /* A driver compiles PTX for any later GPU. */
        parts[REQUEST_TRIPLE] = "nvptx64-nvidia-cuda";
        parts[REQUEST_CPU] = architecture >= 80 ? "sm_80" : architecture >= 75 ? "sm_75" : "sm_70";
        parts[REQUEST_FEATURES] = "+ptx70";
        parts[REQUEST_PASSES] = "default<O2>";
    }
    Status status;
    uint64_t size;
    /* The helper's name tells its versions apart, and the cache lies beside it. */
    const char *helper_name = strrchr(helper_path, '/') + 1;
    const char *folder = arena_format(arena, "%.*skernels", (int)(helper_name - helper_path), helper_path);
    parts[REQUEST_PARTS] = helper_name;
    CacheKey key = cache_key(parts, COUNT_OF(parts));
    ReplyHeader *reply = cache_read(folder, key, &size);
    if (!reply) {
        pthread_mutex_lock(&helper.lock);
        reply = exchange(arena, helper_path, parts, &size, &status);
        helper.last_used = clock_ns();
        pthread_mutex_unlock(&helper.lock);
        budget_watch(&helper.spares);
        if (reply)
            cache_write(folder, key, reply, size);
    }
    if (!reply)
        bail_with(arena, &status);
    Delivery delivery = {arena, reply, {.size = size - sizeof *reply, .entry = reply->entry, .frames = reply->frames}};
    bool kept = arena_try(arena, keep_reply, &delivery);
    free(reply);
    if (!kept)
        bail_with(arena, &arena->status);
    return delivery.output;
}
