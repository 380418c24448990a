/* The JSON report. Sites' records are only kept if there is to be one. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "diag/json.h"
#include "runtime/site.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SiteRecord *records, **last_link = &records;

SiteRecord *report_add(const char *source) {
    SiteRecord *record = calloc(1, sizeof *record + strlen(source) + 1);
    if (!record)
        return NULL;
    memcpy(record->source, source, strlen(source) + 1);
    if (options_report()) {
        pthread_mutex_lock(&lock);
        *last_link = record;
        last_link = &record->next;
        pthread_mutex_unlock(&lock);
    }
    return record;
}

void report_forget(SiteRecord *record) {
    if (!options_report())
        free(record);
}

void report_decline(SiteRecord *record, const char *why) {
    pthread_mutex_lock(&lock);
    bool is_news = strncmp(record->declined, why, sizeof record->declined - 1) != 0;
    if (is_news)
        snprintf(record->declined, sizeof record->declined, "%s", why);
    pthread_mutex_unlock(&lock);
    if (is_news)
        log_line(record->source, "stays on the JVM: %s", why);
}

void report_reason(const SiteRecord *record, Status *why) {
    pthread_mutex_lock(&lock);
    status_fail(why, STATUS_UNSUPPORTED, "%s", record->declined);
    pthread_mutex_unlock(&lock);
}

void report_sequential_loops(SiteRecord *record, const char *lines) {
    for (const char *line = lines; *line; line = strchr(line, '\n') + 1)
        log_line(record->source, "%.*s", (int)strcspn(line, "\n"), line);
    if (!options_report() || !*lines)
        return;
    pthread_mutex_lock(&lock);
    free(record->sequential);
    record->sequential = strdup(lines);
    pthread_mutex_unlock(&lock);
}

static json_t *site_json(const SiteRecord *record) {
    json_t *runs = json_object();
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        if (record->runs[place])
            json_object_set_new(runs, place_name(place), json_integer(record->runs[place]));
    json_t *sequential = record->sequential ? json_array() : NULL;
    for (const char *line = record->sequential; line && *line; line = strchr(line, '\n') + 1) {
        char text[sizeof record->declined];
        snprintf(text, sizeof text, "%.*s", (int)strcspn(line, "\n"), line);
        json_array_append_new(sequential, json_from_jvm(text));
    }
    return json_pack("{so so sI sI sI sI so so*}", "source", json_from_jvm(record->source), "runs", runs, "items",
                     (json_int_t)record->items, "handed_back", (json_int_t)record->handed_back, "bytes_up",
                     (json_int_t)record->bytes_up, "bytes_down", (json_int_t)record->bytes_down, "declined",
                     *record->declined ? json_from_jvm(record->declined) : json_null(), "sequential", sequential);
}

/* Kernels that only ever ran fused with others, or that could not be fused, leave empty records. */
static bool has_news(const SiteRecord *record) {
    bool ran = false;
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        ran |= record->runs[place] > 0;
    return ran || *record->declined;
}

void report_write(void) {
    if (!options_report())
        return;
    json_t *sites = json_array();
    pthread_mutex_lock(&lock);
    for (const SiteRecord *record = records; record; record = record->next)
        if (has_news(record))
            json_array_append_new(sites, site_json(record));
    pthread_mutex_unlock(&lock);
    json_t *report = json_pack("{so}", "sites", sites);
    if (json_dump_file(report, options_report(), JSON_INDENT(2)) != 0)
        fprintf(stderr, "bromo: cannot write the report %s: %s\n", options_report(), strerror(errno));
    json_decref(report);
}
