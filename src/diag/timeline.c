#include "diag/timeline.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "diag/json.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(FILE *) file;
static const char *separator = "";

bool timeline_open(const char *path) {
    file = fopen(path, "we");
    return file && fputs("[", file) >= 0;
}

/* The format allows for a file that was never closed. */
void timeline_close(void) {
    pthread_mutex_lock(&lock);
    FILE *open = atomic_exchange(&file, NULL);
    if (open && (fputs("\n]\n", open) < 0) + (fclose(open) != 0))
        perror("bromo: cannot write the timeline");
    pthread_mutex_unlock(&lock);
}

int64_t timeline_start(void) {
    return file ? clock_ns() : 0;
}

void timeline_add(const char *step, const char *source, const char *device, int64_t start_ns) {
    if (!file)
        return;
    json_t *event = json_pack("{ss ss ss sf sf si si s{so}}", "name", step, "cat", device, "ph", "X", "ts",
                              (double)start_ns / 1e3, "dur", (double)(clock_ns() - start_ns) / 1e3, "pid", getpid(),
                              "tid", gettid(), "args", "source", json_from_jvm(source));
    pthread_mutex_lock(&lock);
    if (file && event) {
        fprintf(file, "%s\n", separator);
        json_dumpf(event, file, JSON_COMPACT);
        separator = ",";
    }
    pthread_mutex_unlock(&lock);
    json_decref(event);
}
