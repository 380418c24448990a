/* `bromo compile` checks its options here. The front end reads classes from a JVM, so the rest happens in one. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"

typedef struct {
    const char *class_path, *target, *group, *output;
    bool listing, relaxed;
} Request;

void print_targets(void) {
    puts("\nTargets:");
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++) {
        const Device *device = place_device(place);
        printf("  %-8s%s for the %s device\n", device->backend->target,
               device->backend->readable_form ? "binary code" : "text", device->name);
    }
}

static const Device *device_for(const char *target, Text *names) {
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++) {
        if (target && same_text(place_device(place)->backend->target, target))
            return place_device(place);
        text_printf(names, "%s%s", place == PLACE_CPU ? "" : ", ", place_device(place)->backend->target);
    }
    return NULL;
}

/* Gives the word that is wrong, or null. */
static const char *read_options(Request *request, int count, char **words) {
    static const struct option options[] = {
        {"cp", required_argument, NULL, 'c'},         {"classpath", required_argument, NULL, 'c'},
        {"class-path", required_argument, NULL, 'c'}, {"target", required_argument, NULL, 't'},
        {"listing", no_argument, NULL, 'l'},          {"relaxed", no_argument, NULL, 'r'},
        {"group", required_argument, NULL, 'g'},      {0},
    };
    opterr = 0;
    for (int option; (option = getopt_long_only(count, words, "o:", options, NULL)) != -1;) {
        switch (option) {
        case 'c': request->class_path = optarg; break;
        case 't': request->target = optarg; break;
        case 'g': request->group = optarg; break;
        case 'o': request->output = optarg; break;
        case 'l': request->listing = true; break;
        case 'r': request->relaxed = true; break;
        default: return words[optind - 1];
        }
    }
    return NULL;
}

static bool is_group_size(const char *text) {
    for (int dimensions = 0; dimensions < 3; dimensions++) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 4 || text[digits] != 'x')
            return digits > 0 && digits <= 4 && !text[digits];
        text += digits + 1;
    }
    return false;
}

int compile_command(Arena *arena, int count, char **words) {
    Request request = {.group = "256", .output = "-"};
    const char *wrong = read_options(&request, count, words);
    if (wrong)
        return usage_error("compile", "'%s' is not an option, or lacks its value", wrong);
    if (optind != count - 1 || !strstr(words[optind], "::"))
        return usage_error("compile", "name one method, as CLASS::METHOD");
    if (!is_group_size(request.group))
        return usage_error("compile", "--group must be like 256, 16x16 or 8x8x4");
    Text targets = {arena};
    const Device *device = device_for(request.target, &targets);
    if (!device)
        return usage_error("compile", "--target must be one of %s", text_string(&targets));
    if (device->backend->readable_form && !request.listing && same_text(request.output, "-") && isatty(STDOUT_FILENO))
        return usage_error("compile", "%s code is binary: use -o FILE or --listing", device->backend->target);
    WordVec command = java_command(arena);
    if (request.class_path)
        add_words(arena, &command, 2, (const char *[]){"-cp", request.class_path});
    const char *rest[] = {"-Dbromo.device=jvm",
                          request.relaxed ? "-Dbromo.relaxed=true" : "-Dbromo.relaxed=false",
                          "dev.bromo.CompileCommand",
                          device->name,
                          request.listing ? "true" : "false",
                          request.group,
                          request.output,
                          words[optind]};
    add_words(arena, &command, COUNT_OF(rest), rest);
    return become(arena, &command);
}
