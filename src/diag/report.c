#include "diag/report.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "diag/json.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SiteRecord *records, **last_link = &records;
static atomic_long queued_copy_ns, queued_kernel_ns;
static _Atomic(const char *) tracking_obstacle;
static const HotLoop *hot_loops;
static uint32_t hot_loop_count;

SiteRecord *report_add(const char *source) {
    SiteRecord *record = calloc(1, sizeof *record + strlen(source) + 1);
    if (!record)
        return NULL;
    memcpy(record->source, source, strlen(source) + 1);
    record->references = 1;
    if (options_report()) {
        pthread_mutex_lock(&lock);
        *last_link = record_retain(record);
        last_link = &record->next;
        pthread_mutex_unlock(&lock);
    }
    return record;
}

SiteRecord *record_retain(SiteRecord *record) {
    if (record)
        record->references++;
    return record;
}

void record_release(SiteRecord *record) {
    if (!record || --record->references)
        return;
    for (Note note = 0; note < NOTE_COUNT; note++)
        free(record->notes[note]);
    free(record);
}

void report_add_costs(SiteRecord *record, const Costs *costs) {
    if (!options_report())
        return;
    *(record ? &record->copy_ns : &queued_copy_ns) += costs->marshal_ns + costs->upload_ns + costs->download_ns;
    *(record ? &record->kernel_ns : &queued_kernel_ns) += costs->kernel_ns;
    if (!record)
        return;
    record->items += costs->items;
    record->bytes_up += costs->bytes_up;
    record->bytes_down += costs->bytes_down;
}

bool report_set_text(SiteRecord *record, Note note, const char *text) {
    pthread_mutex_lock(&lock);
    char **known = &record->notes[note];
    bool is_news = !same_text(*known ? *known : "", text);
    char *copy = is_news ? strdup(text) : NULL;
    if (copy) {
        free(*known);
        *known = copy;
    }
    pthread_mutex_unlock(&lock);
    return is_news;
}

void report_reason(const SiteRecord *record, Status *why) {
    pthread_mutex_lock(&lock);
    const char *text = record->notes[NOTE_DECLINED];
    status_fail(why, STATUS_UNSUPPORTED, "%s", text ? text : "");
    pthread_mutex_unlock(&lock);
}

void report_tracking_obstacle(const char *why) {
    tracking_obstacle = why;
}

void report_hot_loops(const HotLoop *loops, uint32_t count) {
    hot_loops = loops;
    hot_loop_count = count;
}

bool record_was_offloaded(const SiteRecord *record) {
    bool ran = false;
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        ran |= record->runs[place] > 0;
    return ran;
}

static json_t *note_json(const SiteRecord *record, Note note) {
    return record->notes[note] ? json_from_jvm(record->notes[note]) : json_null();
}

static json_t *declined_json(const SiteRecord *record) {
    if (record->declined_at)
        return note_json(record, NOTE_DECLINED);
    if (!record->items || record->handed_back < record->items || record->items_throw ||
        !record->notes[NOTE_HANDED_BACK])
        return json_null();
    Status text;
    status_fail(&text, STATUS_OK, "every item was handed back: %s", record->notes[NOTE_HANDED_BACK]);
    return json_from_jvm(text.message);
}

static json_t *lines_json(const char *lines) {
    json_t *array = lines ? json_array() : NULL;
    for (const char *line = lines; line && *line; line = strchr(line, '\n') + 1) {
        Status text;
        status_fail(&text, STATUS_OK, "%.*s", (int)strcspn(line, "\n"), line);
        json_array_append_new(array, json_from_jvm(text.message));
    }
    return array;
}

/* A stage ran on a device only in the launches that did. */
static json_t *stages_json(const SiteRecord *record) {
    json_t *lines = lines_json(record->notes[NOTE_STAGES]), *stages = lines ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        if (line)
            json_array_append_new(stages, json_pack("{ss ss}", "stage", line + 1, "on",
                                                    *line == '+' && record->items ? "device" : "jvm"));
    }
    json_decref(lines);
    return stages;
}

static json_t *times_json(const double *ns) {
    json_t *times = json_object();
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        if (ns[place] > 0)
            json_object_set_new(times, place_name(place), json_integer((json_int_t)ns[place]));
    return times;
}

static void add_tally(json_t *site, const SiteRecord *record) {
    const Tally *tally = &record->tally;
    if (!tally->elements)
        return;
    bool knows_jvm = tally->launch_ns[PLACE_JVM] > 0;
    json_object_update_new(
        site,
        json_pack("{so s{sI so so} so sb so*}", "total_ns", times_json(tally->total_ns), "launch", "elements",
                  (json_int_t)tally->elements, "ns", times_json(tally->launch_ns), "warm_jvm_ns",
                  knows_jvm ? json_integer((json_int_t)tally->jvm_floor_ns) : json_null(), "saved_ns",
                  knows_jvm ? json_integer((json_int_t)tally->saved_ns) : json_null(), "recalled", tally->is_recalled,
                  "gave_up", record->notes[NOTE_STOPPED] ? note_json(record, NOTE_STOPPED) : NULL));
}

static json_t *site_json(const SiteRecord *record) {
    json_t *runs = json_object();
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        if (record->runs[place])
            json_object_set_new(runs, place_name(place), json_integer(record->runs[place]));
    json_t *site = json_pack(
        "{so so sI sI so sI sI sI sI sI so so* so* so*}", "source", json_from_jvm(record->source), "runs", runs,
        "items", (json_int_t)record->items, "handed_back", (json_int_t)record->handed_back, "handed_back_because",
        note_json(record, NOTE_HANDED_BACK), "bytes_up", (json_int_t)record->bytes_up, "bytes_down",
        (json_int_t)record->bytes_down, "compile_ns", (json_int_t)record->compile_ns, "copy_ns",
        (json_int_t)record->copy_ns, "kernel_ns", (json_int_t)record->kernel_ns, "declined",
        record->is_nest ? json_null() : declined_json(record), "sequential", lines_json(record->notes[NOTE_SEQUENTIAL]),
        "stages", stages_json(record), "schedule", lines_json(record->notes[NOTE_SCHEDULE]));
    add_tally(site, record);
    if (record->is_nest)
        json_object_set_new(site, "found", json_true());
    return site;
}

/* Kernels that only ever ran fused with others, or that could not be fused, leave empty records. */
static bool has_news(const SiteRecord *record) {
    return record_was_offloaded(record) ||
           (!record->is_nest && (record->runs[PLACE_JVM] > 0 || record->notes[NOTE_DECLINED]));
}

static json_t *loop_json(const HotLoop *loop) {
    const SiteRecord *record = loop->record;
    bool is_offloaded = !loop->why;
    const char *why = loop->why;
    if (record && !is_offloaded)
        for (const Note *note = (Note[]){NOTE_STOPPED, NOTE_HANDED_BACK, NOTE_DECLINED, NOTE_COUNT};
             *note != NOTE_COUNT; note++)
            why = record->notes[*note] ? record->notes[*note] : why;
    return json_pack("{so so sf sb so so}", "source", json_from_jvm(loop->source), "method",
                     json_from_jvm(loop->method), "share", loop->share, "offloaded", is_offloaded, "saved_ns",
                     record ? json_integer((json_int_t)record->tally.saved_ns) : json_null(), "why",
                     is_offloaded ? json_null() : json_from_jvm(why));
}

void report_write(void) {
    if (!options_report())
        return;
    json_t *sites = json_array(), *loops = json_array();
    pthread_mutex_lock(&lock);
    for (const SiteRecord *record = records; record; record = record->next)
        if (has_news(record))
            json_array_append_new(sites, site_json(record));
    for (uint32_t i = 0; i < hot_loop_count; i++)
        json_array_append_new(loops, loop_json(&hot_loops[i]));
    pthread_mutex_unlock(&lock);
    json_t *report = json_pack("{so so s{sI sI} s{sI sI} ss*}", "sites", sites, "loops", loops, "queued", "copy_ns",
                               (json_int_t)queued_copy_ns, "kernel_ns", (json_int_t)queued_kernel_ns, "memory",
                               "budget", (json_int_t)MIN(budget_limit(), INT64_MAX), "peak", (json_int_t)budget_peak(),
                               "untracked_because", (const char *)tracking_obstacle);
    if (json_dump_file(report, options_report(), JSON_INDENT(2) | JSON_REAL_PRECISION(3)) != 0)
        fprintf(stderr, "bromo: cannot write the report %s: %s\n", options_report(), strerror(errno));
    json_decref(report);
}
