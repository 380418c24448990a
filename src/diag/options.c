#include "diag/options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diag/timeline.h"

static struct {
    Placement device;
    const char *report;
    Arena arena;
    OffloadNameVec exclusions;
    FILE *log, *dump_stream;
    const char *dump_folder;
    bool relaxed;
    Tracking tracking;
    Discovery discovery;
    OffloadNameVec choices;
    uint64_t shuffle;
} options = {.device = PLACE_AUTO};

const char *place_name(Placement place) {
    return place == PLACE_JVM ? "jvm" : place == PLACE_AUTO ? "auto" : place_device(place)->name;
}

Device *place_device(Placement place) {
    static Device *(*const devices[PLACE_COUNT])(void) = {
        NULL,
#define DEVICE(place, function) function,
#include "device/devices.def"
#undef DEVICE
    };
    return devices[place]();
}

bool place_open(Placement place, Status *status) {
    Device *device = place_device(place);
    bool suits =
        options.device != PLACE_AUTO || !device->backend->suits_auto || device->backend->suits_auto(device, status);
    return suits && device->backend->open(device, status);
}

static bool is_word(const char *text, const char *word) {
    text += strspn(text, " \t");
    return strncasecmp(text, word, strlen(word)) == 0 &&
           text[strlen(word) + strspn(text + strlen(word), " \t\r\n")] == '\0';
}

static bool is_off(const char *value) {
    return !value || is_word(value, "false") || is_word(value, "off") || is_word(value, "no") || is_word(value, "0");
}

static bool is_on(const char *value) {
    return is_word(value, "") || is_word(value, "true") || is_word(value, "on") || is_word(value, "yes") ||
           is_word(value, "1");
}

/* Null if the value is a path, or turns the output off. */
static FILE *standard_stream(const char *value) {
    if (is_off(value))
        return NULL;
    return is_on(value) || is_word(value, "stderr") ? stderr : is_word(value, "stdout") ? stdout : NULL;
}

static const struct {
    const char *name;
    size_t offset;
} known_properties[] = {
#define PROPERTY(field) {"bromo." #field, offsetof(Properties, field)}
    PROPERTY(device),   PROPERTY(report), PROPERTY(log),     PROPERTY(dump),    PROPERTY(exclude), PROPERTY(relaxed),
    PROPERTY(timeline), PROPERTY(memory), PROPERTY(shuffle), PROPERTY(offload), PROPERTY(cache),   PROPERTY(tracking),
#undef PROPERTY
};

static void warn_of_unknown_property(void *context) {
    Nearest *nearest = context;
    for (size_t i = 0; i < COUNT_OF(known_properties); i++)
        nearest_offer(nearest, known_properties[i].name, known_properties[i].name);
    fprintf(stderr, "bromo: %s is not an option, and is ignored; the nearest is %s\n", nearest->wanted,
            nearest->names[0]);
}

void properties_put(Properties *properties, const char *name, const char *value) {
    for (size_t i = 0; i < COUNT_OF(known_properties); i++) {
        if (same_text(name, known_properties[i].name)) {
            *(const char **)((char *)properties + known_properties[i].offset) = value;
            return;
        }
    }
    Arena arena = {0};
    arena_try(&arena, warn_of_unknown_property, &(Nearest){&arena, name});
    arena_release(&arena);
}

static bool unknown_device(const char *subject, const char *value, Status *status) {
    char names[100] = "";
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", place_name(place));
    return status_fail(status, STATUS_UNSUPPORTED, "%s is '%s', but must be auto%s or jvm", subject, value, names);
}

static bool open_named(const char *subject, const char *value, Placement *place, Status *status) {
    char name[100];
    const char *colon = strchr(value, ':');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(value, ":"), value);
    for (*place = PLACE_JVM; !is_word(name, place_name(*place)); ++*place)
        if (*place == PLACE_AUTO)
            return unknown_device(subject, value, status);
    Device *device = *place == PLACE_JVM || *place == PLACE_AUTO ? NULL : place_device(*place);
    if (colon && !(device && device->backend->list_choices))
        return status_fail(status, STATUS_UNSUPPORTED, "%s is '%s', but %s takes no choice", subject, value, name);
    /* A device opens once, so only the first choice counts. */
    if (colon && !device->choice && !device->processors)
        device->choice = strdup(colon + 1);
    if (colon && !(device->choice && same_text(device->choice, colon + 1)))
        return status_fail(status, STATUS_UNSUPPORTED, "%s is '%s', but another %s device is in use", subject, value,
                           name);
    if (device)
        device->is_named = true;
    Status why;
    if (!device || device->backend->open(device, &why))
        return true;
    return status_fail(status, why.code, "%s is %s, but %s", subject, device->name, why.message);
}

bool options_open_device(const char *name, Placement *place, Status *status) {
    *place = options.device;
    if (name && !open_named("the device", name, place, status))
        return false;
    /* The first GPU, or else the processor. */
    for (Placement each = PLACE_CPU + 1; *place == PLACE_AUTO && each <= PLACE_COUNT; each++) {
        Device *device = place_device(each < PLACE_COUNT ? each : PLACE_CPU);
        if (device->backend->may_exist &&
            (!device->backend->suits_auto || device->backend->suits_auto(device, status)) &&
            device->backend->open(device, status))
            *place = each < PLACE_COUNT ? each : PLACE_CPU;
    }
    *place = *place == PLACE_AUTO ? PLACE_JVM : *place;
    return true;
}

static bool cannot_write(const char *property, const char *path, Status *status) {
    return status_fail(status, STATUS_UNSUPPORTED, "%s names '%s', which cannot be written: %s", property, path,
                       strerror(errno));
}

/* As -Xmx is written, or as people write sizes: 512m, 1.5G, 512 MB, 2GiB. */
static bool set_budget(const char *value, Status *status) {
    static const char units[] = "kmgt";
    char *rest;
    double bytes = strtod(value, &rest);
    bool has_number = rest != value;
    rest += strspn(rest, " \t");
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        rest++;
    }
    if (!has_number || !(is_word(rest, "") || is_word(rest, "b") || (unit && is_word(rest, "ib"))) ||
        !(bytes >= 0x1p20 && bytes < 0x1p60))
        return status_fail(status, STATUS_UNSUPPORTED,
                           "bromo.memory is '%s', but must be a size of at least 1m, such as 512m or 2g", value);
    budget_set((size_t)bytes);
    return true;
}

static bool set_shuffle(const char *value, Status *status) {
    char *rest;
    options.shuffle = strtoull(value, &rest, 10);
    return (options.shuffle && is_word(rest, "")) ||
           status_fail(status, STATUS_UNSUPPORTED, "bromo.shuffle is '%s', but must be a number above 0", value);
}

static bool set_tracking(const char *value, Status *status) {
    options.tracking = is_word(value, "eager") ? TRACKING_EAGER : is_on(value) ? TRACKING_ON : TRACKING_OFF;
    return options.tracking != TRACKING_OFF || is_off(value) ||
           status_fail(status, STATUS_UNSUPPORTED, "bromo.tracking is '%s', but must be true, false or eager", value);
}

static void parse_choices(void *list) {
    OffloadNameVec names = offload_names_parse(&options.arena, "bromo.offload", list);
    vec_each (entry, &names) {
        if (entry->mistake)
            bail(&options.arena, STATUS_UNSUPPORTED, "%s", entry->mistake);
        if (is_off(entry->typed) || is_word(entry->typed, "none"))
            options.discovery = DISCOVERY_OFF;
        else if (is_word(entry->typed, "eager"))
            options.discovery = DISCOVERY_EAGER;
        else if (!is_on(entry->typed) && !is_word(entry->typed, "auto"))
            vec_push(&options.arena, &options.choices, *entry);
    }
}

/* A malformed entry excludes nothing, which changes no result, so the program may go on. */
static void parse_exclusions(void *list) {
    options.exclusions = offload_names_parse(&options.arena, "bromo.exclude", list);
    vec_each (entry, &options.exclusions) {
        entry->is_settled = entry->mistake != NULL;
        if (entry->mistake)
            fprintf(stderr, "bromo: %s\n", entry->mistake);
    }
}

bool options_set(const Properties *properties, Status *status) {
    if ((properties->memory && !set_budget(properties->memory, status)) ||
        (properties->tracking && !set_tracking(properties->tracking, status)) ||
        (properties->shuffle && !set_shuffle(properties->shuffle, status)))
        return false;
    if (!arena_try(&options.arena, parse_exclusions, (void *)(properties->exclude ? properties->exclude : "")))
        return status_fail(status, STATUS_NO_MEMORY, "bromo.exclude cannot be read: %s", options.arena.status.message);
    if (!arena_try(&options.arena, parse_choices, (void *)(properties->offload ? properties->offload : "")))
        return status_fail(status, STATUS_UNSUPPORTED, "%s", options.arena.status.message);
    options.relaxed = !is_off(properties->relaxed);
    if (options.relaxed && !is_on(properties->relaxed))
        return status_fail(status, STATUS_UNSUPPORTED, "bromo.relaxed is '%s', but must be true or false",
                           properties->relaxed);
    /* Better to hear of a bad path now than after a long run. An old report stays until there is a new one. */
    options.report = properties->report;
    FILE *report = options.report ? fopen(options.report, "ae") : NULL;
    if (options.report && (!report || fclose(report) != 0))
        return cannot_write("bromo.report", options.report, status);
    options.log = standard_stream(properties->log);
    if (!options.log && !is_off(properties->log) && !(options.log = fopen(properties->log, "ae")))
        return cannot_write("bromo.log", properties->log, status);
    if (properties->timeline && !timeline_open(properties->timeline))
        return cannot_write("bromo.timeline", properties->timeline, status);
    options.dump_stream = standard_stream(properties->dump);
    options.dump_folder = options.dump_stream || is_off(properties->dump) ? NULL : properties->dump;
    if (options.dump_folder && mkdir(options.dump_folder, 0777) != 0 &&
        (errno != EEXIST || access(options.dump_folder, W_OK | X_OK) != 0))
        return cannot_write("bromo.dump", options.dump_folder, status);
    return !properties->device || open_named("bromo.device", properties->device, &options.device, status);
}

Placement options_device(void) {
    return options.device;
}

bool options_relaxed(void) {
    return options.relaxed;
}

Tracking options_tracking(void) {
    return options.tracking;
}

uint64_t options_shuffle(void) {
    return options.shuffle;
}

const char *options_report(void) {
    return options.report;
}

bool options_exclude(const char *class, const char *method) {
    bool is_excluded = false;
    vec_each (entry, &options.exclusions)
        if (offload_name_covers(entry, class, method))
            entry->is_settled = is_excluded = true;
    return is_excluded;
}

bool options_would_exclude(const char *class, const char *method) {
    vec_each (entry, &options.exclusions)
        if (offload_name_covers(entry, class, method))
            return true;
    return false;
}

Discovery options_discovery(void) {
    return options.device == PLACE_JVM ? DISCOVERY_OFF : options.discovery;
}

const OffloadNameVec *options_choices(void) {
    return &options.choices;
}

const OffloadNameVec *options_exclusions(void) {
    return &options.exclusions;
}

bool log_enabled(void) {
    return options.log != NULL;
}

void log_line(const char *source, const char *format, ...) {
    if (!options.log)
        return;
    char text[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(options.log, "bromo: %s: %s\n", source, text);
    fflush(options.log);
}

bool dump_enabled(void) {
    return options.dump_stream || options.dump_folder;
}

void dump_write(const char *name, const char *extension, const void *bytes, size_t size) {
    if (options.dump_stream && !memchr(bytes, 0, size)) {
        fprintf(options.dump_stream, "bromo: %s.%s\n%.*s\n", name, extension, (int)size, (const char *)bytes);
        fflush(options.dump_stream);
    }
    if (!options.dump_folder)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%s", options.dump_folder, name, extension);
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    if ((file && fclose(file) != 0) || !written)
        fprintf(stderr, "bromo: cannot write %s: %s\n", path, strerror(errno));
}
