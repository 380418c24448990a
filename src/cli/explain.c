/* `bromo explain` runs a program with a report of its own, and then sums that up by source line. */
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"

/* The sites on one source line. */
typedef struct {
    const char *source;
    int64_t runs[PLACE_COUNT], items, handed_back;
    double compile_ms, copy_ms, kernel_ms;
    const char *declined, *hand_back_reason;
    const json_t *sequential;
} Line;

typedef struct {
    Arena *arena;
    const json_t *report;
    Vec(Line) lines;
} Explanation;

static Line *find_line(Explanation *e, const char *source) {
    vec_each (line, &e->lines)
        if (same_text(line->source, source))
            return line;
    vec_push(e->arena, &e->lines, (Line){source});
    return &e->lines.items[e->lines.count - 1];
}

static double milliseconds(const json_t *object, const char *key) {
    return (double)json_integer_value(json_object_get(object, key)) / MILLISECOND;
}

static void add_site(Explanation *e, const json_t *site) {
    const char *source = json_string_value(json_object_get(site, "source"));
    if (!source)
        return;
    Line *line = find_line(e, source);
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        line->runs[place] += json_integer_value(json_object_get(json_object_get(site, "runs"), place_name(place)));
    line->items += json_integer_value(json_object_get(site, "items"));
    line->handed_back += json_integer_value(json_object_get(site, "handed_back"));
    line->compile_ms += milliseconds(site, "compile_ns");
    line->copy_ms += milliseconds(site, "copy_ns");
    line->kernel_ms += milliseconds(site, "kernel_ns");
    const char *declined = json_string_value(json_object_get(site, "declined"));
    const char *cause = json_string_value(json_object_get(site, "handed_back_because"));
    line->declined = declined ? declined : line->declined;
    line->hand_back_reason = cause ? cause : line->hand_back_reason;
    const json_t *sequential = json_object_get(site, "sequential");
    line->sequential = sequential ? sequential : line->sequential;
}

static void print_obstacle(const char *label, const char *reason) {
    fprintf(stderr, "  %-9s%s\n  %-9s%s\n", label, reason, "remedy", remedy_for(reason));
}

static void print_line(const Line *line) {
    const char *separator = "";
    int64_t offloaded = 0;
    fprintf(stderr, "\n%s\n  %-9s", line->source, "launches");
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++) {
        if (line->runs[place])
            fprintf(stderr, "%s%ld on %s", separator, line->runs[place], place_name(place));
        separator = line->runs[place] ? ", " : separator;
        offloaded += place == PLACE_JVM ? 0 : line->runs[place];
    }
    fprintf(stderr, "%s\n", *separator ? "" : "none");
    if (offloaded)
        fprintf(stderr, "  %-9s%ld on devices, of which %ld went back to the JVM\n", "items", line->items,
                line->handed_back);
    if (offloaded || line->compile_ms > 0)
        fprintf(stderr, "  %-9scompile %.1f ms, copy %.1f ms, kernel %.1f ms\n", "time", line->compile_ms,
                line->copy_ms, line->kernel_ms);
    for (size_t i = 0; i < json_array_size(line->sequential); i++) {
        const char *text = json_string_value(json_array_get(line->sequential, i));
        if (text && !(line->declined && strstr(line->declined, text)))
            fprintf(stderr, "  %-9s%s\n", "in order", text);
    }
    if (line->declined)
        print_obstacle("blocked", line->declined);
    else if (line->hand_back_reason)
        print_obstacle("cause", line->hand_back_reason);
    else if (!offloaded)
        fprintf(stderr, "  %-9sno device was tried, or none was faster; -Dbromo.device=cpu forces one\n", "why");
}

static void explain(void *context) {
    Explanation *e = context;
    const json_t *sites = json_object_get(e->report, "sites"), *queued = json_object_get(e->report, "queued");
    for (size_t i = 0; i < json_array_size(sites); i++)
        add_site(e, json_array_get(sites, i));
    if (!e->lines.count)
        fputs("\nbromo: the program ran no parallel stream, offloaded method or kernel\n", stderr);
    vec_each (line, &e->lines)
        print_line(line);
    if (milliseconds(queued, "copy_ns") + milliseconds(queued, "kernel_ns") > 0)
        fprintf(stderr, "\nBeyond these, work that stayed on a device took: copy %.1f ms, kernel %.1f ms\n",
                milliseconds(queued, "copy_ns"), milliseconds(queued, "kernel_ns"));
}

int explain_command(Arena *arena, int count, char **words) {
    if (count < 2)
        return usage_error("explain", "name a class or a jar");
    for (int i = 1; i < count; i++)
        if (starts_with(words[i], "-Dbromo.report"))
            return usage_error("explain", "explain sets bromo.report itself");
    WordVec command = java_command(arena);
    const char *temporary = getenv("TMPDIR");
    char *folder = arena_format(arena, "%s/bromo-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        bail(arena, STATUS_TRANSIENT, "cannot make %s: %s", folder, strerror(errno));
    const char *path = arena_format(arena, "%s/report", folder);
    vec_push(arena, &command, arena_format(arena, "-Dbromo.report=%s", path));
    add_words(arena, &command, count - 1, (const char *const *)words + 1);
    int status = run_and_wait(arena, &command);
    json_t *report = json_load_file(path, 0, NULL);
    if (!report && status != EXIT_NO_JAVA)
        fputs("bromo: the JVM left no report, so there is nothing to explain\n", stderr);
    bool explained = !report || arena_try(arena, explain, &(Explanation){arena, report});
    json_decref(report);
    unlink(path);
    rmdir(folder);
    if (!explained)
        bail_with(arena, &arena->status);
    return status;
}
