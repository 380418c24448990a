/* The file may be anyone's, so every offset and number in it is checked. Its YAML is the small subset that Intel's
 * compiler writes: nested blocks of `key: value`, and lists of those. */
#include <elf.h>
#include <stdlib.h>

#include "target/gen/messages.h"
#include "target/gen/zebin.h"

enum { MAX_DEPTH = 16, PRODUCT_FAMILY_NOTE = 1 };

typedef struct Entry {
    const char *key, *value; /* an item of a list has the key "-" */
    size_t indent;
    struct Entry *first, *last, *next;
} Entry;

typedef struct {
    Arena *arena;
    const Generation *generation;
    Zebin file;
    GenKernel kernel;
} Reader;

#define entry_each(entry, parent) for (const Entry *entry = (parent)->first; entry; entry = entry->next)

static void require(const Reader *r, bool holds, const char *complaint) {
    if (!holds)
        bail(r->arena, STATUS_UNSUPPORTED, "the zebin %s", complaint);
}

static const char *bytes_at(const Reader *r, uint64_t offset, uint64_t size) {
    require(r, offset <= r->file.size && size <= r->file.size - offset, "is cut short");
    return r->file.bytes + offset;
}

static Entry *add_entry(const Reader *r, Entry **open, size_t *depth, Entry entry) {
    while (*depth && open[*depth]->indent >= entry.indent)
        --*depth;
    require(r, *depth + 1 < MAX_DEPTH, "has a description that nests too deeply");
    Entry *added = arena_copy(r->arena, &entry, sizeof entry), *parent = open[*depth];
    *(parent->last ? &parent->last->next : &parent->first) = added;
    return open[++*depth] = parent->last = added;
}

static const Entry *parse_yaml(const Reader *r, char *text) {
    Entry *open[MAX_DEPTH] = {arena_new(r->arena, Entry)};
    size_t depth = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *at = line + strspn(line, " ");
        /* A dash may stand level with its list's key. */
        if (starts_with(at, "- ")) {
            add_entry(r, open, &depth, (Entry){"-", at + 2, 2 * (size_t)(at - line) + 1});
            at += 1 + strspn(at + 1, " ");
        }
        char *value = strchr(at, ':');
        if (!value)
            continue;
        *value++ = '\0';
        value += strspn(value, " '\"");
        for (char *end = value + strlen(value); end > value && strchr(" '\"\r", end[-1]);)
            *--end = '\0';
        add_entry(r, open, &depth, (Entry){at, value, 2 * (size_t)(at - line)});
    }
    return open[0];
}

static const Entry *child(const Entry *parent, const char *key) {
    static const Entry absent = {"", ""};
    entry_each (entry, parent)
        if (same_text(entry->key, key))
            return entry;
    return &absent;
}

static bool says(const Entry *parent, const char *key, const char *value) {
    return same_text(child(parent, key)->value, value);
}

/* 0 if it is absent. */
static uint32_t number(const Reader *r, const Entry *parent, const char *key, uint32_t most) {
    char *end;
    unsigned long long value = strtoull(child(parent, key)->value, &end, 10);
    if (*end || value > most)
        bail(r->arena, STATUS_UNSUPPORTED, "the zebin's %s is not a number up to %u", key, most);
    return (uint32_t)value;
}

static PayloadKind kind_of(const Reader *r, const Entry *field) {
    static const struct {
        const char *type;
        PayloadKind kind;
    } kinds[] = {
        {"arg_byvalue", PAYLOAD_VALUE},       {"arg_bypointer", PAYLOAD_POINTER},
        {"local_size", PAYLOAD_LOCAL_SIZE},   {"enqueued_local_size", PAYLOAD_LOCAL_SIZE},
        {"group_count", PAYLOAD_GROUP_COUNT}, {"global_size", PAYLOAD_GLOBAL_SIZE},
        {"global_id_offset", PAYLOAD_ZERO},   {"work_dimensions", PAYLOAD_DIMENSIONS},
        {"buffer_offset", PAYLOAD_ZERO},      {"private_base_stateless", PAYLOAD_PRIVATE_BASE},
        {"buffer_address", PAYLOAD_POINTER},
    };
    const char *type = child(field, "arg_type")->value, *space = child(field, "addrspace")->value;
    bool is_plain = !*space || same_text(space, "global") || same_text(space, "constant");
    for (size_t i = 0; is_plain && !child(field, "source_offset")->key[0] && i < COUNT_OF(kinds); i++)
        if (same_text(type, kinds[i].type))
            return says(field, "addrmode", "stateful") ? PAYLOAD_SURFACE : kinds[i].kind;
    bail(r->arena, STATUS_UNSUPPORTED, "the kernel takes what Bromo cannot pass: %.40s %.40s", type, space);
}

static void read_payload(Reader *r, const Entry *description) {
    GenKernel *kernel = &r->kernel;
    uint32_t room = (REGISTER_COUNT - 1 - kernel->local_id_registers) * REGISTER_BYTES;
    entry_each (entry, child(description, "payload_arguments")) {
        PayloadField field = {kind_of(r, entry), number(r, entry, "offset", room),
                              .argument = number(r, entry, "arg_index", ZEBIN_MAX_ARGUMENTS),
                              .surface = SURFACE_STATELESS};
        bool is_argument = field.kind <= PAYLOAD_SURFACE;
        field.size = number(r, entry, "size", MIN(room - field.offset, is_argument ? 8 : DIMENSIONS * 4));
        entry_each (binding, child(description, "binding_table_indices"))
            if (number(r, binding, "arg_index", ZEBIN_MAX_ARGUMENTS) == field.argument)
                field.surface = number(r, binding, "bti_value", SURFACE_SHARED - 1);
        if (is_argument)
            kernel->argument_count = MAX(kernel->argument_count, field.argument + 1);
        vec_push(r->arena, &kernel->payload, field);
    }
}

static void read_description(Reader *r, const Entry *description) {
    GenKernel *kernel = &r->kernel;
    const Entry *environment = child(description, "execution_env");
    kernel->lanes = number(r, environment, "simd_size", MAX_CHANNELS);
    require(r, kernel->lanes == 8 || kernel->lanes == 16 || kernel->lanes == 32, "has no SIMD size of 8, 16 or 32");
    kernel->has_barriers = number(r, environment, "barrier_count", 1);
    kernel->shared_bytes = number(r, environment, "slm_size", r->generation->shared_bytes);
    char *sizes = (char *)child(environment, "required_work_group_size")->value;
    for (int i = 0; i < DIMENSIONS; i++)
        kernel->group_size[i] = (uint32_t)strtoul(sizes + strspn(sizes, "[, "), &sizes, 10);
    entry_each (entry, child(description, "per_thread_payload_arguments")) {
        require(r, says(entry, "arg_type", "local_id"), "gives each thread something other than local ids");
        kernel->local_id_registers = number(r, entry, "size", 2 * DIMENSIONS * REGISTER_BYTES) / REGISTER_BYTES;
    }
    entry_each (entry, child(description, "per_thread_memory_buffers")) {
        uint32_t size = number(r, entry, "size", r->generation->scratch_bytes);
        if (says(entry, "type", "scratch"))
            kernel->scratch_bytes = MAX(kernel->scratch_bytes, size);
        else
            kernel->private_bytes = says(entry, "is_simt_thread", "true") ? size * kernel->lanes : size;
    }
    read_payload(r, description);
}

/* Intel's compiler names the product, and Bromo the family of cores. */
static bool suits_generation(const Reader *r, const char *notes, size_t size) {
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        uint32_t value;
        memcpy(&note, notes + at, sizeof note);
        size_t value_at = at + sizeof note + align_up(note.n_namesz, 4);
        at = value_at + align_up(note.n_descsz, 4);
        if (at > size || note.n_descsz != sizeof value)
            continue;
        memcpy(&value, notes + value_at, sizeof value);
        if (note.n_type == ZEBIN_CORE_FAMILY_NOTE && value)
            return value == r->generation->core_family;
        if (note.n_type == PRODUCT_FAMILY_NOTE && value)
            return value >= r->generation->first_product && value <= r->generation->last_product;
    }
    return false;
}

GenKernel zebin_read(Arena *arena, const Generation *generation, Zebin zebin, const char *name) {
    Reader r = {arena, generation, zebin, {arena_string(arena, name, strlen(name))}};
    Elf64_Ehdr header;
    require(&r, zebin.size >= SELFMAG && memcmp(zebin.bytes, ELFMAG, SELFMAG) == 0, "is not an ELF file");
    memcpy(&header, bytes_at(&r, 0, sizeof header), sizeof header);
    require(&r,
            header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == ZEBIN_MACHINE &&
                header.e_shstrndx < header.e_shnum,
            "is some other kind of ELF file (ocloc needs --format zebin)");
    size_t table_size = header.e_shnum * sizeof(Elf64_Shdr);
    const Elf64_Shdr *sections = arena_copy(arena, bytes_at(&r, header.e_shoff, table_size), table_size);
    const Elf64_Shdr *table = &sections[header.e_shstrndx];
    const char *names = arena_string(arena, bytes_at(&r, table->sh_offset, table->sh_size), table->sh_size);
    const char *code_name = arena_format(arena, ".text.%s", name);
    const Entry *info = NULL;
    bool suits = false;
    for (const Elf64_Shdr *section = sections; section < sections + header.e_shnum; section++) {
        const char *title = names + MIN(section->sh_name, table->sh_size);
        size_t size = section->sh_type == SHT_NOBITS ? 0 : section->sh_size;
        const char *data = bytes_at(&r, section->sh_offset, size);
        if (same_text(title, code_name)) {
            r.kernel.code = arena_copy(arena, data, size);
            r.kernel.code_size = size;
        }
        if (section->sh_type == ZEBIN_INFO_SECTION)
            info = parse_yaml(&r, arena_string(arena, data, size));
        suits |= same_text(title, ".note.intelgt.compat") && suits_generation(&r, data, size);
        require(&r, !starts_with(title, ".rel") || !same_text(title + strcspn(title + 1, ".") + 1, code_name),
                "needs relocation, as for a constant table");
    }
    require(&r, info, "has no .ze_info section");
    require(&r, suits, arena_format(arena, "is not for %s", generation->name));
    entry_each (description, child(info, "kernels")) {
        if (r.kernel.code && says(description, "name", name)) {
            read_description(&r, description);
            return r.kernel;
        }
    }
    bail(arena, STATUS_UNSUPPORTED, "the zebin has no kernel '%.100s'", name);
}
