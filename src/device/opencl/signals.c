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

static void put_back_all_of(const struct sigaction *intruder) {
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 && now.sa_sigaction == intruder->sa_sigaction)
            sigaction(number, &saved[number], NULL);
    }
}

static bool has_changed(int number, struct sigaction *now) {
    return sigaction(number, NULL, now) == 0 && now->sa_sigaction != saved[number].sa_sigaction;
}

/* Whether the handler's library, or one that it links to, is an OpenCL driver or LLVM. */
static bool is_a_drivers(const Dl_info *handler) {
    static const char *const symbols[] = {"clGetExtensionFunctionAddress", "LLVMContextCreate"};
    void *library = dlopen(handler->dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    bool found = false;
    for (size_t i = 0; library && i < sizeof symbols / sizeof *symbols; i++)
        found |= dlsym(library, symbols[i]) != NULL;
    if (library)
        dlclose(library);
    return found;
}

/* The program's other threads may have installed handlers meanwhile, and those must stay. */
static void put_back(void) {
    struct sigaction now;
    Dl_info crash_reporter = {0}, handler;
    /* Whoever takes SIGSEGV for one delivery only cannot live with a JVM. LLVM does so, and this finds a copy of it
     * that exports nothing. It goes first, since looking up libraries is slow. */
    if (has_changed(SIGSEGV, &now) && ((unsigned)now.sa_flags & SA_RESETHAND)) {
        put_back_all_of(&now);
        dladdr((void *)now.sa_sigaction, &crash_reporter);
    }
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        if (has_changed(number, &now) && dladdr((void *)now.sa_sigaction, &handler) &&
            (handler.dli_fbase == crash_reporter.dli_fbase || is_a_drivers(&handler)))
            put_back_all_of(&now);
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
