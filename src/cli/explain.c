/* `bromo explain` runs a program with a report of its own, and then sums that up by source line. */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"

static const double least_shown_s = 0.005;

/* The sites on one source line. */
typedef struct {
    const char *source;
    int64_t runs[PLACE_COUNT], items, handed_back;
    double compile_ms, copy_ms, kernel_ms;
    const char *declined, *hand_back_reason, *gave_up;
    const json_t *sequential, *schedule;
    double total_ms, saved_ms;
    bool knows_saving, is_recalled;
    bool is_loop;          /* that was found, and so has no count of elements or of its runs on the JVM */
    const json_t *slowest; /* the site that took the longest, and its time */
    double slowest_ms;
} Line;

typedef struct {
    Arena *arena;
    const json_t *report;
    double seconds; /* of the whole program */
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

static void add_times(Line *line, const json_t *site) {
    double total_ms = 0;
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        total_ms += milliseconds(json_object_get(site, "total_ns"), place_name(place));
    if (!line->slowest || total_ms > line->slowest_ms) {
        line->slowest = site;
        line->slowest_ms = total_ms;
    }
    line->total_ms += total_ms;
    line->saved_ms += milliseconds(site, "saved_ns");
    line->knows_saving |= json_is_integer(json_object_get(site, "saved_ns"));
    line->is_recalled |= json_is_true(json_object_get(site, "recalled"));
    const char *gave_up = json_string_value(json_object_get(site, "gave_up"));
    line->gave_up = gave_up ? gave_up : line->gave_up;
}

static void add_site(Explanation *e, const json_t *site) {
    const char *source = json_string_value(json_object_get(site, "source"));
    if (!source)
        return;
    Line *line = find_line(e, source);
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++)
        line->runs[place] += json_integer_value(json_object_get(json_object_get(site, "runs"), place_name(place)));
    line->is_loop |= json_is_true(json_object_get(site, "found"));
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
    const json_t *schedule = json_object_get(site, "schedule");
    line->schedule = schedule ? schedule : line->schedule;
    add_times(line, site);
}

static void print_obstacle(Arena *arena, const Line *line, const char *label, const char *reason) {
    const char *remedy = remedy_for(arena, reason, line->is_loop ? "loop" : "stream");
    fprintf(stderr, "  %-9s%s\n  %-9s%s\n", label, reason, "remedy",
            remedy ? remedy : "none is needed if this is rare; docs/java.md lists what compiles");
}

static void print_times(const Line *line) {
    const json_t *launch = json_object_get(line->slowest, "launch");
    if (!launch)
        return;
    fprintf(stderr, "  %-9s", "each");
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++) {
        double ms = milliseconds(json_object_get(launch, "ns"), place_name(place));
        if (ms > 0)
            fprintf(stderr, "%.*f ms on %s, ", ms < 1 ? 3 : 1, ms, place_name(place));
    }
    if (line->is_loop)
        fputs("for the whole loop\n", stderr);
    else
        fprintf(stderr, "for %lld elements\n", json_integer_value(json_object_get(launch, "elements")));
    if (line->knows_saving && fabs(line->saved_ms) >= 1)
        fprintf(stderr, "  %-9s%.0f ms\n", line->saved_ms > 0 ? "saved" : "lost", fabs(line->saved_ms));
}

/* Only where that says more than the launches do. */
static void print_stages(const Line *line) {
    const json_t *stages = json_object_get(line->slowest, "stages");
    Status names[2] = {0};
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const char *name, *place;
        if (json_unpack(json_array_get(stages, i), "{ss ss}", "stage", &name, "on", &place) != 0)
            continue;
        Status *list = &names[same_text(place, "jvm")], before = *list;
        status_fail(list, STATUS_OK, "%s%s%s", before.message, *before.message ? ", " : "", name);
    }
    if (*names[1].message && (*names[0].message || (line->declined && json_array_size(stages) > 2)))
        fprintf(stderr, "  %-9s%s%s%son the JVM: %s\n", "stages", *names[0].message ? "on devices: " : "",
                names[0].message, *names[0].message ? "; " : "", names[1].message);
}

static int64_t offloaded_runs(const Line *line) {
    int64_t runs = 0;
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        runs += line->runs[place];
    return runs;
}

static const char *why_on_jvm(const Line *line) {
    return line->gave_up          ? line->gave_up
           : line->is_recalled    ? "an earlier run found the JVM to be the fastest"
           : line->compile_ms > 0 ? "it ended before its kernel could be used"
                                  : "it took too little time to be worth compiling";
}

static void print_line(Arena *arena, const Line *line) {
    const char *separator = "";
    int64_t offloaded = offloaded_runs(line);
    fprintf(stderr, "\n%s\n  %-9s", line->source, "launches");
    for (Placement place = PLACE_JVM; place < PLACE_COUNT; place++) {
        if (line->runs[place])
            fprintf(stderr, "%s%ld on %s", separator, line->runs[place], place_name(place));
        separator = line->runs[place] ? ", " : separator;
    }
    fprintf(stderr, "%s\n", *separator ? "" : "none");
    print_times(line);
    print_stages(line);
    if (offloaded && !line->is_loop)
        fprintf(stderr, "  %-9s%ld on devices, of which %ld went back to the JVM\n", "items", line->items,
                line->handed_back);
    if (offloaded || line->compile_ms > 0)
        fprintf(stderr, "  %-9scompile %.1f ms, copy %.1f ms, kernel %.1f ms\n", "time", line->compile_ms,
                line->copy_ms, line->kernel_ms);
    for (size_t i = 0; i < json_array_size(line->schedule); i++) {
        const char *text = json_string_value(json_array_get(line->schedule, i));
        if (text)
            fprintf(stderr, "  %-9s%s\n", "schedule", text);
    }
    for (size_t i = 0; i < json_array_size(line->sequential); i++) {
        const char *text = json_string_value(json_array_get(line->sequential, i));
        if (text && !(line->declined && strstr(line->declined, text)))
            fprintf(stderr, "  %-9s%s\n", "in order", text);
    }
    if (line->declined)
        print_obstacle(arena, line, "blocked", line->declined);
    else if (line->hand_back_reason)
        print_obstacle(arena, line, "cause", line->hand_back_reason);
    else if (!offloaded)
        fprintf(stderr, "  %-9s%s; -Dbromo.device=cpu forces a device\n", "why", why_on_jvm(line));
}

/* Gives the hottest that stayed on the JVM and has a remedy, if it took a tenth of the time. */
static const char *print_loops(Arena *arena, const json_t *loops) {
    const char *worst = NULL;
    if (json_array_size(loops))
        fputs("\nThe hottest loops, with their shares of the program's processor time:\n", stderr);
    for (size_t i = 0; i < json_array_size(loops); i++) {
        json_t *loop = json_array_get(loops, i);
        const char *source, *method, *why = json_string_value(json_object_get(loop, "why"));
        double share;
        if (json_unpack(loop, "{ss ss sF}", "source", &source, "method", &method, "share", &share) != 0)
            continue;
        fprintf(stderr, "%4.0f%%  %s, in %s\n", 100 * share, source, method);
        double saved_ms = milliseconds(loop, "saved_ns");
        const char *remedy = why ? remedy_for(arena, why, "loop") : NULL;
        if (why)
            fprintf(stderr, "       on the JVM: %s\n", why);
        else
            fprintf(stderr, "       offloaded: %s %.0f ms\n", saved_ms >= 0 ? "saved" : "lost", fabs(saved_ms));
        if (remedy)
            fprintf(stderr, "       remedy: %s\n", remedy);
        worst = !worst && remedy && share >= 0.1 ? source : worst;
    }
    return worst;
}

static void print_verdict(const Explanation *e, const char *worst_loop) {
    const Line *best = NULL, *worst = NULL;
    double total_s = 0, saved_s = 0;
    bool has_offloaded = false;
    vec_each (line, &e->lines) {
        total_s += line->total_ms / 1000;
        saved_s += line->saved_ms / 1000;
        has_offloaded |= offloaded_runs(line) > 0;
        best = line->knows_saving && (!best || line->saved_ms > best->saved_ms) ? line : best;
        worst = line->declined && (!worst || line->total_ms > worst->total_ms) ? line : worst;
    }
    /* Threads may run launches at the same time. */
    fprintf(stderr, "\nThe program ran for %.2f s", e->seconds);
    if (e->lines.count)
        fprintf(stderr, ", and %s took %.2f s of that", e->lines.count > 1 ? "its sites" : e->lines.items->source,
                MIN(total_s, e->seconds));
    fputs(".", stderr);
    if (!has_offloaded)
        fputs(" Nothing ran on a device.", stderr);
    if (best && saved_s >= least_shown_s)
        fprintf(stderr, " Bromo saved it about %.2f s, most of that at %s.", saved_s, best->source);
    else if (best && saved_s <= -least_shown_s)
        fprintf(stderr, " Trying devices cost it about %.2f s.", -saved_s);
    else if (has_offloaded)
        fputs(best ? " Devices made little difference." : " The JVM was not timed, so the gain is not known.", stderr);
    const char *most = worst && worst->total_ms / 1000 >= e->seconds / 10 ? worst->source : worst_loop;
    if (most)
        fprintf(stderr, " The most is to be gained by the remedy for %s.", most);
    fputs("\n", stderr);
}

static void explain(void *context) {
    Explanation *e = context;
    const json_t *sites = json_object_get(e->report, "sites"), *queued = json_object_get(e->report, "queued");
    for (size_t i = 0; i < json_array_size(sites); i++)
        add_site(e, json_array_get(sites, i));
    const json_t *loops = json_object_get(e->report, "loops");
    bool is_empty = !e->lines.count && !json_array_size(loops);
    if (is_empty)
        fputs("\nbromo: the program ran no parallel stream, hot loop, offloaded method or kernel\n", stderr);
    vec_each (line, &e->lines)
        print_line(e->arena, line);
    if (milliseconds(queued, "copy_ns") + milliseconds(queued, "kernel_ns") > 0)
        fprintf(stderr, "\nBeyond these, work that stayed on a device took: copy %.1f ms, kernel %.1f ms\n",
                milliseconds(queued, "copy_ns"), milliseconds(queued, "kernel_ns"));
    const char *untracked = json_string_value(json_object_get(e->report, "untracked_because"));
    if (untracked)
        fprintf(stderr, "\n" UNTRACKED_FORMAT, untracked);
    if (!is_empty)
        print_verdict(e, print_loops(e->arena, loops));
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
    int64_t start = clock_ns();
    int status = run_and_wait(arena, &command);
    double seconds = (double)(clock_ns() - start) / 1e9;
    json_t *report = json_load_file(path, 0, NULL);
    if (!report && status != EXIT_NO_JAVA)
        fputs("bromo: the JVM left no report, so there is nothing to explain\n", stderr);
    bool explained = !report || arena_try(arena, explain, &(Explanation){arena, report, seconds});
    json_decref(report);
    unlink(path);
    rmdir(folder);
    if (!explained)
        bail_with(arena, &arena->status);
    return status;
}
