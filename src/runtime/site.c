#include "runtime/site.h"

#include <stdlib.h>

#include "runtime/placement.h"

enum { FIRST_SCRATCH_LIMIT = 512 };

Site *site_new(const char *source, const SiteName *caller) {
    Site *site = calloc(1, sizeof *site);
    if (!site || !(site->record = report_add(source))) {
        free(site);
        return NULL;
    }
    CacheKey key = cache_key((const char *[]){caller->source, caller->class, caller->method}, 3);
    policy_init(&site->policy, process_placer(), &site->record->tally, key.low);
    site->references = 1;
    pthread_mutex_init(&site->lock, NULL);
    pthread_cond_init(&site->compiled, NULL);
    site_apply_exclusions(site, caller->class, caller->method);
    return site;
}

void site_publish(Site *site, Placement place) {
    const SiteDevice *device = &site->devices[place];
    site->policy.readiness[place] = device->refused        ? UNUSABLE
                                    : device->compiling    ? COMPILING
                                    : device->kernel_count ? COMPILED
                                                           : UNCOMPILED;
}

static Needs larger_needs(Needs x, Needs y) {
    return (Needs){MAX(x.scratch_limit, y.scratch_limit),
                   MAX(x.objects_per_item, y.objects_per_item),
                   MAX(x.bytes_per_item, y.bytes_per_item),
                   MAX(x.temporaries, y.temporaries),
                   x.runs_long || y.runs_long,
                   x.throws || y.throws,
                   x.builds_text || y.builds_text};
}

Needs site_needs(Site *site, int64_t elements) {
    pthread_mutex_lock(&site->lock);
    Needs needs = site->needs[size_class(elements)];
    pthread_mutex_unlock(&site->lock);
    return larger_needs(needs, (Needs){.scratch_limit = FIRST_SCRATCH_LIMIT,
                                       .objects_per_item = 2,
                                       .bytes_per_item = 64,
                                       .temporaries = 2048});
}

void site_raise_needs(Site *site, int64_t elements, Needs needs) {
    pthread_mutex_lock(&site->lock);
    site->needs[size_class(elements)] = larger_needs(site->needs[size_class(elements)], needs);
    pthread_mutex_unlock(&site->lock);
}

void site_apply_exclusions(Site *site, const char *class, const char *method) {
    if (options_exclude(class, method))
        site_refuse(site, PLACE_AUTO, "bromo.exclude names it");
}

void kernel_release(Kernel *kernel) {
    if (!kernel || --kernel->references)
        return;
    if (kernel->code)
        kernel->device->backend->unload(kernel->device, kernel->code);
    if (kernel->method)
        plan_release(kernel->method);
    arena_release(&kernel->arena);
    free(kernel);
}

bool site_is_uncompilable(Site *site, Placement place, Status *why) {
    pthread_mutex_lock(&site->lock);
    const SiteDevice *device = &site->devices[place];
    bool uncompilable =
        device->unsupported || (device->kernel_count && !device->kernels[0]->code && !device->kernels[0]->method);
    const char *obstacle = uncompilable && !device->unsupported ? device->kernels[0]->declined : NULL;
    if (obstacle)
        status_fail(why, STATUS_UNSUPPORTED, "%s", obstacle);
    pthread_mutex_unlock(&site->lock);
    if (uncompilable && !obstacle)
        report_reason(site->record, why);
    return uncompilable;
}

bool kernel_is_outdated(const Kernel *kernel, Job *job) {
    return job->redefinitions(job, kernel->code_classes.items, kernel->code_classes.count) != kernel->redefinitions;
}

void site_release(Site *site) {
    if (--site->references)
        return;
    for (const SiteDevice *device = site->devices; device < site->devices + PLACE_COUNT; device++)
        for (uint32_t i = 0; i < device->kernel_count; i++)
            kernel_release(device->kernels[i]);
    policy_release(&site->policy);
    pthread_mutex_destroy(&site->lock);
    pthread_cond_destroy(&site->compiled);
    record_release(site->record);
    free(site);
}

void site_refuse(Site *site, Placement place, const char *why) {
    pthread_mutex_lock(&site->lock);
    for (Placement each = PLACE_CPU; each < PLACE_COUNT; each++) {
        site->devices[each].refused |= place == each || place == PLACE_AUTO;
        site_publish(site, each);
    }
    pthread_mutex_unlock(&site->lock);
    if (why)
        event_decline(site->record, why);
}

Kernel *site_kernel(Site *site, Placement place, uint32_t index) {
    pthread_mutex_lock(&site->lock);
    Kernel *kernel = index < site->devices[place].kernel_count ? site->devices[place].kernels[index] : NULL;
    if (kernel)
        kernel->references++;
    pthread_mutex_unlock(&site->lock);
    return kernel;
}

/* Passes the list's reference to the caller. */
static Kernel *remove_kernel(SiteDevice *device, const Kernel *kernel) {
    for (uint32_t i = 0; i < device->kernel_count; i++) {
        if (device->kernels[i] == kernel) {
            memmove((void *)&device->kernels[i], (void *)&device->kernels[i + 1],
                    (--device->kernel_count - i) * sizeof(Kernel *));
            return (Kernel *)kernel;
        }
    }
    return NULL;
}

void site_prefer(Site *site, Placement place, Kernel *kernel) {
    SiteDevice *device = &site->devices[place];
    kernel->references++;
    pthread_mutex_lock(&site->lock);
    Kernel *dropped = remove_kernel(device, kernel);
    if (device->kernel_count == KERNELS_PER_DEVICE)
        dropped = device->kernels[--device->kernel_count];
    memmove((void *)&device->kernels[1], (void *)device->kernels, device->kernel_count++ * sizeof(Kernel *));
    device->kernels[0] = kernel;
    site_publish(site, place);
    pthread_mutex_unlock(&site->lock);
    kernel_release(dropped);
}

void site_retire(Site *site, Placement place, Kernel *kernel) {
    pthread_mutex_lock(&site->lock);
    Kernel *dropped = remove_kernel(&site->devices[place], kernel);
    pthread_mutex_unlock(&site->lock);
    kernel_release(dropped);
}
