#include "jvm/hotspot.h"

#include <dlfcn.h>

#include "jvm/jvm.h"

void *hotspot_symbol(const char *name) {
    Dl_info library;
    void *jvm =
        dladdr((void *)(*java.vm)->GetEnv, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = jvm ? dlsym(jvm, name) : NULL;
    if (jvm)
        dlclose(jvm);
    return symbol;
}

static uint64_t exported(const char *name) {
    const uint64_t *value = hotspot_symbol(name);
    return value ? *value : 0;
}

static uint64_t word_at(const char *entry, uint64_t offset) {
    return *(const uint64_t *)(const void *)(entry + offset);
}

static const char *find_field(const char *type, const char *field) {
    uint64_t stride = exported("gHotSpotVMStructEntryArrayStride");
    uint64_t type_at = exported("gHotSpotVMStructEntryTypeNameOffset");
    uint64_t name_at = exported("gHotSpotVMStructEntryFieldNameOffset");
    const char *entry = (const char *)exported("gHotSpotVMStructs");
    for (; entry && stride && word_at(entry, type_at); entry += stride)
        if (same_text((const char *)word_at(entry, type_at), type) &&
            same_text((const char *)word_at(entry, name_at), field))
            return entry;
    return NULL;
}

int64_t hotspot_field_offset(const char *type, const char *field) {
    const char *entry = find_field(type, field);
    return entry ? (int64_t)word_at(entry, exported("gHotSpotVMStructEntryOffsetOffset")) : -1;
}

void *hotspot_static(const char *type, const char *field) {
    const char *entry = find_field(type, field);
    return entry ? (void *)word_at(entry, exported("gHotSpotVMStructEntryAddressOffset")) : NULL;
}

static uint64_t type_size(const char *type) {
    uint64_t stride = exported("gHotSpotVMTypeEntryArrayStride"),
             name_at = exported("gHotSpotVMTypeEntryTypeNameOffset");
    const char *entry = (const char *)exported("gHotSpotVMTypes");
    for (; entry && stride && word_at(entry, name_at); entry += stride)
        if (same_text((const char *)word_at(entry, name_at), type))
            return word_at(entry, exported("gHotSpotVMTypeEntrySizeOffset"));
    return 0;
}

void *hotspot_flag(const char *name) {
    const char *const *flags = (const char *const *)hotspot_static("JVMFlag", "flags");
    const size_t *count = hotspot_static("JVMFlag", "numFlags");
    int64_t name_at = hotspot_field_offset("JVMFlag", "_name"), value_at = hotspot_field_offset("JVMFlag", "_addr");
    uint64_t size = type_size("JVMFlag");
    for (size_t i = 0; flags && count && size && name_at >= 0 && value_at >= 0 && i < *count; i++) {
        const char *flag = *flags + i * size, *its_name = (const char *)word_at(flag, (uint64_t)name_at);
        if (its_name && same_text(its_name, name))
            return (void *)word_at(flag, (uint64_t)value_at);
    }
    return NULL;
}
