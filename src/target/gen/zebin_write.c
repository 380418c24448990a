#include <elf.h>

#include "target/gen/zebin.h"

/* The hardware fetches instructions ahead of those that it runs. */
enum { CODE_PADDING = 128, SECTION_ALIGNMENT = 16 };
enum { SECTION_CODE = 1, SECTION_INFO, SECTION_NOTE, SECTION_NAMES, SECTION_COUNT };

static void describe_field(const PayloadField *field, Text *yaml) {
    const char *type = field->kind == PAYLOAD_VALUE        ? "arg_byvalue"
                       : field->kind == PAYLOAD_LOCAL_SIZE ? "enqueued_local_size"
                                                           : "group_count";
    text_printf(yaml, "      - arg_type: %s\n        offset: %u\n        size: %u\n", type, field->offset, field->size);
    if (field->kind == PAYLOAD_VALUE)
        text_printf(yaml, "        arg_index: %u\n", field->argument);
}

static const char *describe(Arena *arena, const GenKernel *kernel) {
    Text yaml = {arena};
    /* Addresses come as plain values, so the driver cannot tell which memory the kernel uses. */
    text_printf(&yaml,
                "version: '1.8'\nkernels:\n  - name: %s\n    execution_env:\n      grf_count: %d\n"
                "      simd_size: %u\n      has_4gb_buffers: true\n      has_global_atomics: true\n"
                "      disable_mid_thread_preemption: true\n      barrier_count: %d\n      slm_size: %u\n"
                "    payload_arguments:\n",
                kernel->name, REGISTER_COUNT, kernel->lanes, kernel->has_barriers, kernel->shared_bytes);
    vec_each (field, &kernel->payload)
        describe_field(field, &yaml);
    text_printf(&yaml, "    per_thread_payload_arguments:\n      - arg_type: local_id\n        offset: 0\n");
    text_printf(&yaml, "        size: %u\n", kernel->local_id_registers * REGISTER_BYTES);
    if (kernel->scratch_bytes)
        text_printf(&yaml,
                    "    per_thread_memory_buffers:\n      - type: scratch\n        usage: single_space\n"
                    "        size: %u\n",
                    kernel->scratch_bytes);
    return text_string(&yaml);
}

Zebin zebin_write(Arena *arena, const Generation *generation, const GenKernel *kernel) {
    const struct {
        Elf64_Nhdr header;
        char owner[8];
        uint32_t family;
    } note = {{sizeof note.owner, sizeof note.family, ZEBIN_CORE_FAMILY_NOTE}, "IntelGT", generation->core_family};
    const char *info = describe(arena, kernel);
    struct {
        const char *name;
        uint32_t type;
        const void *data;
        size_t size, padding;
    } parts[SECTION_COUNT] = {
        {""},
        {arena_format(arena, ".text.%s", kernel->name), SHT_PROGBITS, kernel->code, kernel->code_size, CODE_PADDING},
        {".ze_info", ZEBIN_INFO_SECTION, info, strlen(info)},
        {".note.intelgt.compat", SHT_NOTE, &note, sizeof note},
        {".shstrtab", SHT_STRTAB},
    };
    Elf64_Shdr sections[SECTION_COUNT] = {0};
    Text names = {arena};
    for (int i = 0; i < SECTION_COUNT; i++) {
        sections[i].sh_name = names.chars.count;
        text_printf(&names, "%s%c", parts[i].name, 0);
    }
    parts[SECTION_NAMES].data = names.chars.items;
    parts[SECTION_NAMES].size = names.chars.count;
    size_t end = sizeof(Elf64_Ehdr);
    for (int i = 1; i < SECTION_COUNT; i++) {
        sections[i].sh_type = parts[i].type;
        sections[i].sh_offset = end;
        sections[i].sh_size = parts[i].size + parts[i].padding;
        end = align_up(end + sections[i].sh_size, SECTION_ALIGNMENT);
    }
    sections[SECTION_CODE].sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0, 1},
                         .e_type = ET_REL,
                         .e_machine = ZEBIN_MACHINE,
                         .e_version = EV_CURRENT,
                         .e_shoff = end,
                         .e_ehsize = sizeof header,
                         .e_shentsize = sizeof *sections,
                         .e_shnum = SECTION_COUNT,
                         .e_shstrndx = SECTION_NAMES};
    char *bytes = arena_alloc(arena, end + sizeof sections + 1);
    memcpy(bytes, &header, sizeof header);
    for (int i = 1; i < SECTION_COUNT; i++)
        memcpy(bytes + sections[i].sh_offset, parts[i].data, parts[i].size);
    memcpy(bytes + end, sections, sizeof sections);
    return (Zebin){bytes, end + sizeof sections};
}
