/* `bromo explain` runs a program with a report and a log of its own, and then sums them up by source line. */
#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"

/* The sites on one source line. */
typedef struct {
    const char *source;
    int64_t runs[PLACE_COUNT], items, handed_back;
    double compile_ms, copy_ms, kernel_ms;
    const char *declined, *hand_back_reason;
} Line;

typedef struct {
    Arena *arena;
    const char *report, *log;
    const json_t *sites;
    Vec(Line) lines;
    Line queued; /* work that a device finished after its launches had returned */
} Explanation;

static Line *find_line(const Explanation *e, const char *source, size_t length) {
    vec_each (line, &e->lines)
        if (strncmp(line->source, source, length) == 0 && !line->source[length])
            return line;
    return NULL;
}

static void add_site(Explanation *e, const json_t *site) {
    const char *source = json_string_value(json_object_get(site, "source"));
    if (!source)
        return;
    if (!find_line(e, source, strlen(source)))
        vec_push(e->arena, &e->lines, (Line){source});
    Line *line = find_line(e, source, strlen(source));
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        line->runs[place] += json_integer_value(json_object_get(json_object_get(site, "runs"), place_name(place)));
    line->items += json_integer_value(json_object_get(site, "items"));
    line->handed_back += json_integer_value(json_object_get(site, "handed_back"));
    const char *declined = json_string_value(json_object_get(site, "declined"));
    line->declined = declined ? declined : line->declined;
}

static double number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? strtod(found + strlen(label), NULL) : 0;
}

static void add_event(Explanation *e, Line *line, char *event) {
    static const char hand_back[] = "hands items back: ";
    if (starts_with(event, hand_back) && !line->hand_back_reason)
        line->hand_back_reason =
            arena_string(e->arena, event + strlen(hand_back), strcspn(event + strlen(hand_back), "\n"));
    /* The JVM's locale may have a decimal comma. */
    for (char *at = strchr(event, ','); at; at = strchr(at + 1, ','))
        *at = isdigit((unsigned char)at[1]) ? '.' : ',';
    if (starts_with(event, "compiled for "))
        line->compile_ms += number_after(event, " in ");
    if (starts_with(event, "ran ") || line == &e->queued) {
        line->copy_ms +=
            number_after(event, "marshal ") + number_after(event, "upload ") + number_after(event, "download ");
        line->kernel_ms += number_after(event, "kernel ");
    }
}

/* Its lines are "bromo: SOURCE: EVENT". */
static void read_log(Explanation *e) {
    FILE *file = fopen(e->log, "re");
    for (char text[2048]; file && fgets(text, sizeof text, file);) {
        char *source = text + strlen("bromo: "), *end = starts_with(text, "bromo: ") ? strstr(source, ": ") : NULL;
        Line *line = !end                                           ? NULL
                     : starts_with(end, ": waited for queued work") ? &e->queued
                                                                    : find_line(e, source, (size_t)(end - source));
        if (line)
            add_event(e, line, end + 2);
    }
    if (file)
        fclose(file);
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
    if (line->declined)
        print_obstacle("blocked", line->declined);
    else if (line->hand_back_reason)
        print_obstacle("cause", line->hand_back_reason);
    else if (!offloaded)
        fprintf(stderr, "  %-9sno device was tried, or none was faster; -Dbromo.device=cpu forces one\n", "why");
}

static void explain(void *context) {
    Explanation *e = context;
    for (size_t i = 0; i < json_array_size(e->sites); i++)
        add_site(e, json_array_get(e->sites, i));
    read_log(e);
    if (!e->lines.count)
        fputs("\nbromo: the program ran no parallel stream, offloaded method or kernel\n", stderr);
    vec_each (line, &e->lines)
        print_line(line);
    if (e->queued.kernel_ms + e->queued.copy_ms > 0)
        fprintf(stderr, "\nBeyond these, work that stayed on a device took: copy %.1f ms, kernel %.1f ms\n",
                e->queued.copy_ms, e->queued.kernel_ms);
}

int explain_command(Arena *arena, int count, char **words) {
    if (count < 2)
        return usage_error("explain", "name a class or a jar");
    for (int i = 1; i < count; i++)
        if (starts_with(words[i], "-Dbromo.report") || starts_with(words[i], "-Dbromo.log"))
            return usage_error("explain", "explain sets bromo.report and bromo.log itself");
    WordVec command = java_command(arena);
    const char *temporary = getenv("TMPDIR");
    char *folder = arena_format(arena, "%s/bromo-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        bail(arena, STATUS_TRANSIENT, "cannot make %s: %s", folder, strerror(errno));
    Explanation e = {arena, arena_format(arena, "%s/report", folder), arena_format(arena, "%s/log", folder)};
    vec_push(arena, &command, arena_format(arena, "-Dbromo.report=%s", e.report));
    vec_push(arena, &command, arena_format(arena, "-Dbromo.log=%s", e.log));
    add_words(arena, &command, count - 1, (const char *const *)words + 1);
    int status = run_and_wait(arena, &command);
    json_t *report = json_load_file(e.report, 0, NULL);
    e.sites = json_object_get(report, "sites");
    if (!e.sites && status != EXIT_NO_JAVA)
        fputs("bromo: the JVM left no report, so there is nothing to explain\n", stderr);
    bool explained = !e.sites || arena_try(arena, explain, &e);
    json_decref(report);
    unlink(e.report);
    unlink(e.log);
    rmdir(folder);
    if (!explained)
        bail_with(arena, &arena->status);
    return status;
}
