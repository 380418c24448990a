/* A stay lasts from the first resident launch until the host releases the arrays. */
#include "base/clock.h"
#include "runtime/resident.h"

/* After these, `auto` may choose again. */
enum { LAUNCHES_TIMED_TOGETHER = 64 };
static const int64_t longest_untimed_ns = 200 * MILLISECOND;

/* Each site's share of the time is that which it would have had on the JVM. */
static void note_times(Residence *residence) {
    double weights[MOST_VISITS], total = 0;
    for (uint32_t i = 0; i < residence->visit_count; i++) {
        const Visit *visit = &residence->visits[i];
        weights[i] = 1 + site_jvm_ns_per_element(visit->site, visit->elements) * (double)visit->elements;
        total += weights[i] * visit->launches;
    }
    for (uint32_t i = 0; i < residence->visit_count; i++) {
        const Visit *visit = &residence->visits[i];
        site_note_time(visit->site, residence->place, visit->elements, (double)visit->elements,
                       (int64_t)((double)residence->untimed_ns * weights[i] / total));
        site_release(visit->site);
    }
    residence->visit_count = residence->untimed_launches = 0;
    residence->untimed_ns = 0;
}

static void wait_for_device(void *context) {
    Residence *residence = context;
    residence_wait(residence, &residence->arena);
}

void stay_note_launch(Residence *residence, Site *site, Job *job, int64_t ns) {
    Visit *visit = residence->visits;
    while (visit < residence->visits + residence->visit_count && visit->site != site)
        visit++;
    if (visit == residence->visits + residence->visit_count) {
        site->references++;
        residence->visits[residence->visit_count++] = (Visit){site, job->elements};
    }
    visit->launches++;
    residence->launches++;
    residence->untimed_ns += ns;
    bool is_due = options_device() == PLACE_AUTO && (++residence->untimed_launches == LAUNCHES_TIMED_TOGETHER ||
                                                     residence->untimed_ns > longest_untimed_ns);
    if (is_due || residence->visit_count == MOST_VISITS) {
        int64_t start = clock_ns();
        arena_try(&residence->arena, wait_for_device, residence);
        residence->untimed_ns += clock_ns() - start;
        note_times(residence);
    }
}

void stay_note_release(Residence *residence, int64_t ns, bool ends) {
    const Totals *t = &residence->settling;
    if (t->kernel_ns || t->bytes_down)
        log_line(place_name(residence->place), "waited for queued work: kernel %.3f, download %.3f; %ld bytes down",
                 (double)t->kernel_ns / MILLISECOND, (double)t->download_ns / MILLISECOND, t->bytes_down);
    residence->settling = (Totals){0};
    residence->untimed_ns += residence->visit_count ? ns : 0;
    if (!ends)
        return;
    for (const Visit *visit = residence->visits; visit < residence->visits + residence->visit_count; visit++)
        visit->site->lone_stays = residence->launches == 1 ? visit->site->lone_stays + 1 : 0;
    residence->launches = 0;
    note_times(residence);
}
