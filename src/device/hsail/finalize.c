#include "device/hsail/finalize.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ASSEMBLER "HSAILasm"
#define FINALIZER "gccbrig-11"
#define TIME_LIMIT "timeout", "120"

typedef enum { FILE_TEXT, FILE_BRIG, FILE_LIBRARY, FILE_LOG, FILE_COUNT } FileKind;

typedef struct {
    char folder[PATH_MAX - 32], paths[FILE_COUNT][PATH_MAX];
    StatusCode rejection;
    Status *status;
} Workshop;

/* The section `phsa.desc.NAME`. */
typedef struct __attribute__((packed)) {
    uint8_t is_kernel;
    uint32_t group_bytes, private_bytes, argument_bytes;
} Descriptor;

static bool is_on_path(const char *program) {
    for (const char *at = getenv("PATH"); at && *at; at += strcspn(at, ":"), at += *at == ':') {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", (int)strcspn(at, ":"), at, program);
        if (access(path, X_OK) == 0)
            return true;
    }
    return false;
}

bool hsail_find_tools(Status *status) {
    bool assembles = is_on_path(ASSEMBLER), finalizes = is_on_path(FINALIZER);
    if (!assembles && !finalizes)
        return status_fail(status, STATUS_UNSUPPORTED,
                           ASSEMBLER " and " FINALIZER " are missing: install hsail-tools and " FINALIZER);
    return (assembles || status_fail(status, STATUS_UNSUPPORTED, ASSEMBLER " is missing: install hsail-tools")) &&
           (finalizes || status_fail(status, STATUS_UNSUPPORTED, FINALIZER " is missing: install " FINALIZER));
}

static bool write_file(const Workshop *w, FileKind kind, Listing listing) {
    FILE *file = fopen(w->paths[kind], "we");
    bool written = file && fwrite(listing.bytes, 1, listing.size, file) == listing.size;
    if ((file && fclose(file) != 0) || !written)
        return status_fail(w->status, STATUS_TRANSIENT, "cannot write %s: %s", w->paths[kind], strerror(errno));
    return true;
}

static bool quote_log(const Workshop *w, const char *tool) {
    char log[sizeof w->status->message] = "";
    FILE *file = fopen(w->paths[FILE_LOG], "re");
    if (file) {
        log[fread(log, 1, sizeof log - 1, file)] = '\0';
        fclose(file);
    }
    return status_fail(w->status, w->rejection, "%s rejected the code: %s", tool, *log ? log : "it ran out of time");
}

/* `command` starts with TIME_LIMIT. */
static bool run_tool(const Workshop *w, const char *const *command) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, w->paths[FILE_LOG], O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    pid_t process;
    int outcome = 0, error = posix_spawnp(&process, command[0], &actions, NULL, (char **)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(process, &outcome, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    if (error)
        return status_fail(w->status, STATUS_TRANSIENT, "cannot run %s: %s", command[2], strerror(error));
    return outcome == 0 || quote_log(w, command[2]);
}

/* The file is the linker's, so its tables can be trusted. */
static Descriptor find_descriptor(const uint8_t *file, const char *kernel) {
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    Descriptor found = {0};
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        const char *name = (const char *)file + sections[header->e_shstrndx].sh_offset + section->sh_name;
        if (starts_with(name, "phsa.desc.") && same_text(name + strlen("phsa.desc."), kernel) &&
            section->sh_size >= sizeof found)
            memcpy(&found, file + section->sh_offset, sizeof found);
    }
    return found;
}

static bool open_kernel(const Workshop *w, Code *code, const char *kernel) {
    if (!(code->library = dlopen(w->paths[FILE_LIBRARY], RTLD_NOW | RTLD_LOCAL)))
        return status_fail(w->status, STATUS_UNSUPPORTED, "cannot load the finalised code: %s", dlerror());
    struct stat facts;
    int file = open(w->paths[FILE_LIBRARY], O_RDONLY | O_CLOEXEC);
    void *bytes = file >= 0 && fstat(file, &facts) == 0
                      ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (bytes == MAP_FAILED)
        return status_fail(w->status, STATUS_TRANSIENT, "cannot read %s", w->paths[FILE_LIBRARY]);
    Descriptor descriptor = find_descriptor(bytes, kernel);
    munmap(bytes, (size_t)facts.st_size);
    code->run = (void (*)(DispatchData *, void *))dlsym(code->library, kernel);
    code->group_bytes = descriptor.group_bytes;
    code->private_bytes = descriptor.private_bytes;
    code->argument_bytes = descriptor.argument_bytes;
    return (descriptor.is_kernel && code->run) ||
           status_fail(w->status, w->rejection, "the code has no kernel named '%s'", kernel);
}

bool hsail_finalize(Code *code, Listing listing, const char *kernel, StatusCode rejection, Status *status) {
    static const char *const names[FILE_COUNT] = {"kernel.hsail", "kernel.brig", "kernel.so", "log"};
    Workshop w = {.rejection = rejection, .status = status};
    const char *temporary = getenv("TMPDIR");
    snprintf(w.folder, sizeof w.folder, "%s/bromo-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(w.folder))
        return status_fail(status, STATUS_TRANSIENT, "cannot make %s: %s", w.folder, strerror(errno));
    for (int i = 0; i < FILE_COUNT; i++)
        snprintf(w.paths[i], sizeof w.paths[i], "%s/%s", w.folder, names[i]);
    const char *assemble[] = {TIME_LIMIT, ASSEMBLER, w.paths[FILE_TEXT], "-o", w.paths[FILE_BRIG], NULL};
    /* The runtime library uses libm without naming it. -Bsymbolic lets a kernel share a name with the C library. */
    const char *finalize[] = {
        TIME_LIMIT, FINALIZER,          "-O1", "-ffp-contract=off",   "-fno-strict-aliasing",          "-fPIC",
        "-shared",  w.paths[FILE_BRIG], "-o",  w.paths[FILE_LIBRARY], "-Wl,-Bsymbolic,--no-as-needed", "-lm",
        NULL};
    bool is_brig = starts_with(listing.bytes, "HSA BRIG");
    bool done = write_file(&w, is_brig ? FILE_BRIG : FILE_TEXT, listing) && (is_brig || run_tool(&w, assemble)) &&
                run_tool(&w, finalize) && open_kernel(&w, code, kernel);
    for (int i = 0; i < FILE_COUNT; i++)
        unlink(w.paths[i]);
    rmdir(w.folder);
    return done;
}
