#include "device/opencl/signals.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STANDARD_SIGNALS = 32, MAX_LLVM_COPIES = 8 };

typedef struct {
    const char *paths[MAX_LLVM_COPIES];
    int count;
} LlvmCopies;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved[STANDARD_SIGNALS];

/* Unless told not to, PoCL skips every division by zero in the process. setenv() could free the environment under
 * another thread, so this leaves the old one in place. */
bool signals_warn_drivers(Status *status) {
    static char **extended;
    size_t count = 0;
    while (environ && environ[count])
        count++;
    if (!(extended = (char **)calloc(count + 2, sizeof *extended)))
        return status_fail(status, STATUS_NO_MEMORY, "out of native memory");
    extended[0] = "POCL_SIGFPE_HANDLER=0";
    for (size_t i = 0; i < count; i++)
        extended[i + 1] = environ[i];
    environ = extended;
    return true;
}

static void put_back(void) {
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 && now.sa_sigaction != saved[number].sa_sigaction)
            sigaction(number, &saved[number], NULL);
    }
}

static int note_llvm(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    LlvmCopies *copies = context;
    if (strstr(library->dlpi_name, "/libLLVM") && copies->count < MAX_LLVM_COPIES)
        copies->paths[copies->count++] = library->dlpi_name;
    return 0;
}

/* LLVM installs its handlers once, when it first writes a file, and two faults at once would then end the process.
 * Having it do so now leaves them in place for microseconds, rather than for a whole compilation. */
static void provoke_llvm(void) {
    LlvmCopies copies = {0};
    dl_iterate_phdr(note_llvm, &copies);
    for (int i = 0; i < copies.count; i++) {
        void *library = dlopen(copies.paths[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        void (*set_interrupt_function)(void (*)(void)) =
            (void (*)(void (*)(void)))dlsym(library, "_ZN4llvm3sys20SetInterruptFunctionEPFvvE");
        if (set_interrupt_function) {
            set_interrupt_function(NULL);
            put_back();
        }
        dlclose(library);
    }
}

void signals_save(void) {
    pthread_mutex_lock(&lock);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &saved[number]);
    provoke_llvm();
}

void signals_restore(void) {
    put_back();
    pthread_mutex_unlock(&lock);
}
