#include "base/bus_errors.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

enum { JUMP_WORDS = 5 };

static struct sigaction previous;
/* Where the thread goes after a bus error, or null. A library's thread-local variable could allocate in the handler. */
static pthread_key_t landing;
static atomic_bool is_installed;

static void handle(int number, siginfo_t *info, void *context) {
    void **jump = info->si_code == BUS_ADRERR ? (void **)pthread_getspecific(landing) : NULL;
    if (!jump) {
        previous.sa_sigaction(number, info, context);
        return;
    }
    pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
    /* The C library's longjmp may refuse to leave a kernel's own stack. */
    __builtin_longjmp(jump, 1);
}

static void install(void) {
    if (sigaction(SIGBUS, NULL, &previous) || !(previous.sa_flags & SA_SIGINFO) || pthread_key_create(&landing, NULL))
        return;
    struct sigaction own = previous;
    own.sa_sigaction = handle;
    is_installed = sigaction(SIGBUS, &own, NULL) == 0;
}

bool bus_errors_are_caught(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    struct sigaction now;
    return is_installed && sigaction(SIGBUS, NULL, &now) == 0 && now.sa_sigaction == handle;
}

bool bus_errors_survive(void (*work)(void *context), void *context) {
    if (!is_installed) {
        work(context);
        return true;
    }
    void *jump[JUMP_WORDS];
    if (__builtin_setjmp(jump) || pthread_setspecific(landing, (void *)jump)) {
        pthread_setspecific(landing, NULL);
        return false;
    }
    work(context);
    pthread_setspecific(landing, NULL);
    return true;
}
