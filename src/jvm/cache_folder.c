/* The cache is the folder that the library was unpacked into. */
#include <dlfcn.h>

#include "jvm/jvm.h"

const char *library_path(void) {
    Dl_info library;
    dladdr((void *)library_path, &library);
    return library.dli_fname;
}

const char *cache_folder(Arena *arena, const char *name) {
    const char *library = library_path();
    return arena_format(arena, "%.*s/%s", (int)(strrchr(library, '/') - library), library, name);
}
