/* The bromo.* properties, and the log and dumps that they turn on. Set once, before any launch. */
#pragma once

#include "device/device.h"
#include "runtime/offload_names.h"

/* Where a launch can run. */
typedef enum {
    PLACE_JVM,
#define DEVICE(place, function) PLACE_##place,
#include "device/devices.def"
#undef DEVICE
    PLACE_COUNT,
    PLACE_AUTO = PLACE_COUNT
} Placement;

/* As the user typed them; null where unset. They must last for the life of the process. */
typedef struct {
    const char *device, *report, *log, *dump, *exclude, *relaxed, *timeline, *memory, *shuffle, *tracking;
    const char *offload;
    const char *cache; /* the Java side reads this for itself */
} Properties;

/* Stores the value of a property, such as bromo.device. One that does not exist gets a warning. */
void properties_put(Properties *properties, const char *name, const char *value);
bool options_set(const Properties *properties, Status *status);
Placement options_device(void);
/* For an accelerator. A null name stands for bromo.device; `auto` is settled here. */
bool options_open_device(const char *name, Placement *place, Status *status);
const char *options_report(void);
bool options_relaxed(void);
typedef enum { TRACKING_ON, TRACKING_OFF, TRACKING_EAGER } Tracking;
Tracking options_tracking(void);
typedef enum { DISCOVERY_ON, DISCOVERY_OFF, DISCOVERY_EAGER } Discovery;
Discovery options_discovery(void);
/* The names in bromo.offload. */
const OffloadNameVec *options_choices(void);
/* The seed with which `auto` places launches at random, for tests; 0 if it places them by their times. */
uint64_t options_shuffle(void);
/* Whether bromo.exclude covers this method. The entries that do are settled. */
bool options_exclude(const char *class, const char *method);
/* Likewise, but the name does not count as having had an effect. */
bool options_would_exclude(const char *class, const char *method);
const OffloadNameVec *options_exclusions(void);

const char *place_name(Placement place);
Device *place_device(Placement place);
/* False if the device is not there, or is not one for `auto`. */
bool place_open(Placement place, Status *status);

bool log_enabled(void);
/* One line about the site at `source`. */
void log_line(const char *source, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool dump_enabled(void);
/* Writes the file `name`.`extension` in the dump folder, or writes text to the standard stream. */
void dump_write(const char *name, const char *extension, const void *bytes, size_t size);
