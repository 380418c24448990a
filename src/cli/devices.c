#include <stdio.h>
#include <stdlib.h>

#include "base/watch.h"
#include "cli/cli.h"

static void describe(Arena *arena, Device *device) {
    Status status;
    if (!device->backend->open(device, &status))
        printf("%-8smissing: %s\n", device->name, status.message);
    else if (!device->backend->may_exist)
        printf("%-8sready; auto never chooses it\n", device->name);
    else if (device->backend->suits_auto && !device->backend->suits_auto(device, &status))
        printf("%-8sready; auto leaves it out: %s\n", device->name, status.message);
    else
        printf("%-8sready\n", device->name);
    Text choices = {arena};
    if (device->backend->list_choices)
        device->backend->list_choices(device, &choices);
    for (const char *line = text_string(&choices); *line; line = strchr(line, '\n') + 1)
        printf("%8s%.*s\n", "", (int)strcspn(line, "\n"), line);
}

int devices_command(Arena *arena, int count, char **words) {
    if (count > 1)
        return usage_error("devices", "devices takes no '%s'", words[1]);
    for (Placement place = PLACE_CPU; place < PLACE_COUNT; place++)
        describe(arena, place_device(place));
    if (watch_obstacle())
        printf("\n" UNTRACKED_FORMAT, watch_obstacle());
    return EXIT_SUCCESS;
}
