/* The JSON report, and the record of each site that it is written from. */
#pragma once

#include "diag/options.h"

/* What some launches came to. */
typedef struct {
    int64_t items; /* in a stream's elements */
    int64_t marshal_ns, upload_ns, kernel_ns, download_ns, bytes_up, bytes_down;
    int64_t invested_ns; /* the part of those times that went into starting to track data, for later launches */
} Costs;

/* What placement has measured. */
typedef struct {
    double total_ns[PLACE_COUNT];
    double saved_ns; /* against the JVM's floor, less all that was spent on trying; negative for a loss */
    /* For the size of launch that has taken the most time. A time is 0 if it is not known. */
    int64_t elements;
    double size_ns, launch_ns[PLACE_COUNT], jvm_floor_ns;
    bool is_recalled; /* it began from an earlier process's verdict */
} Tally;

typedef enum {
    NOTE_DECLINED,
    NOTE_HANDED_BACK,
    NOTE_SEQUENTIAL,
    NOTE_STOPPED,
    NOTE_STAGES,
    NOTE_SCHEDULE,
    NOTE_COUNT
} Note;

typedef struct SiteRecord {
    struct SiteRecord *next;
    atomic_uint references; /* the report has one, if there is to be a report */
    atomic_long runs[PLACE_COUNT], items, handed_back, bytes_up, bytes_down, compile_ns, copy_ns, kernel_ns;
    _Atomic int64_t declined_at; /* by clock_ns(); 0 if it never was, or its cause has passed */
    atomic_bool items_throw;     /* that is why the latest were handed back, which is no fault of the site's */
    char *notes[NOTE_COUNT];     /* the latest of each, or null; guarded by the report's lock */
    Tally tally;                 /* the site's policy writes this */
    bool is_nest;                /* it is among the report's sites only if a device has run it */
    char source[];
} SiteRecord;

/* Null if there is no memory. */
SiteRecord *report_add(const char *source);
/* These two take null too. */
SiteRecord *record_retain(SiteRecord *record);
void record_release(SiteRecord *record);
/* Without a record, the costs are of work that was left on a device. */
void report_add_costs(SiteRecord *record, const Costs *costs);
/* Returns whether that changed it. */
bool report_set_text(SiteRecord *record, Note note, const char *text);
/* Why the site was last declined. */
void report_reason(const SiteRecord *record, Status *why);
/* Says why data that could have stayed on a device cannot. The text must last. */
void report_tracking_obstacle(const char *why);
typedef struct {
    const char *source, *method;
    double share;       /* of the time that the program's threads ran */
    SiteRecord *record; /* or null */
    const char *why;    /* it stayed on the JVM, unless the record has a better reason; or null */
} HotLoop;

/* They and their texts must last. */
void report_hot_loops(const HotLoop *loops, uint32_t count);
bool record_was_offloaded(const SiteRecord *record);
void report_write(void);
