/* For LD_PRELOAD: of the allocations that Bromo's library asks for, the one numbered FAILING_ALLOCATION fails. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* The C library's own, by the names that it exports them under. */
void *library_malloc(size_t size) __asm__("__libc_malloc");
void *library_calloc(size_t count, size_t size) __asm__("__libc_calloc");

static bool fails(void *caller) {
    static atomic_long count;
    struct dl_find_object object;
    /* The link map's second member is the object's name. */
    if (_dl_find_object(caller, &object) != 0 || !strstr(((const char *const *)object.dlfo_link_map)[1], "libbromo"))
        return false;
    const char *failing = getenv("FAILING_ALLOCATION");
    if (!failing || ++count != strtol(failing, NULL, 10))
        return false;
    static const char message[] = "an allocation fails\n";
    errno = write(STDERR_FILENO, message, sizeof message - 1) ? ENOMEM : errno;
    return true;
}

EXPORTED void *malloc(size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : library_malloc(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : library_calloc(nmemb, size);
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    return fails(__builtin_return_address(0)) ? MAP_FAILED
                                              : (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}
