#include "method/team.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"

/* Kernels follow each other within microseconds, and waking a thread takes tens of them. */
static const int64_t spin_ns = MILLISECOND / 2;
enum { SPINS_BETWEEN_YIELDS = 256 };

typedef struct {
    Heap heap;
    pthread_t leader;
    void (*lead)(Heap *team, void *context);
    void *lead_context;
    void (*work)(void *context);
    void *context;
    atomic_uint seats, finished, sleepers;
    atomic_bool started, over;
    pthread_mutex_t lock;
    pthread_cond_t called;
} Team;

static void pause_briefly(unsigned spins) {
    if (spins % SPINS_BETWEEN_YIELDS == 0)
        sched_yield();
    else
        __builtin_ia32_pause();
}

static void wake(Team *team) {
    if (!team->sleepers)
        return;
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->called);
    pthread_mutex_unlock(&team->lock);
}

static void await_call(Team *team) {
    int64_t deadline = clock_ns() + spin_ns;
    for (unsigned spins = 1; !team->seats && !team->over; spins++) {
        pause_briefly(spins);
        if (spins % SPINS_BETWEEN_YIELDS || clock_ns() < deadline)
            continue;
        pthread_mutex_lock(&team->lock);
        team->sleepers++;
        if (!team->seats && !team->over)
            pthread_cond_wait(&team->called, &team->lock);
        team->sleepers--;
        pthread_mutex_unlock(&team->lock);
        return;
    }
}

static void take_part(void *context) {
    Team *team = context;
    if (pthread_equal(pthread_self(), team->leader) && !atomic_exchange(&team->started, true)) {
        team->lead(&team->heap, team->lead_context);
        team->over = true;
        wake(team);
    }
    while (!team->over) {
        await_call(team);
        unsigned seats = team->seats;
        if (seats && atomic_compare_exchange_strong(&team->seats, &seats, seats - 1)) {
            team->work(team->context);
            team->finished++;
        }
    }
}

/* The work takes what is left to do until nothing is, so seats that no one has taken by then are withdrawn. */
static void share(Heap *heap, uint32_t threads, void (*work)(void *context), void *context) {
    Team *team = (Team *)heap;
    if (threads > 1) {
        team->work = work;
        team->context = context;
        team->finished = 0;
        team->seats = threads - 1;
        wake(team);
    }
    work(context);
    unsigned taken = threads > 1 ? threads - 1 - atomic_exchange(&team->seats, 0) : 0;
    for (unsigned spins = 1; taken && team->finished != taken; spins++)
        pause_briefly(spins);
}

static bool already_pinned(Heap *heap, const Ref *arrays, uint32_t count, void **addresses, void (*work)(void *context),
                           void *context) {
    (void)heap, (void)arrays, (void)count, (void)addresses;
    work(context);
    return true;
}

void team_run(Heap *heap, uint32_t threads, void (*lead)(Heap *team, void *context), void *context) {
    Team team = {{.parallel = share, .with_pinned = already_pinned},
                 pthread_self(),
                 lead,
                 context,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .called = PTHREAD_COND_INITIALIZER};
    heap->parallel(heap, threads, take_part, &team);
    take_part(&team);
    pthread_mutex_destroy(&team.lock);
    pthread_cond_destroy(&team.called);
}
