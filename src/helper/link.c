#include "helper/link.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const uint8_t *object;
    const Elf64_Shdr *sections;
    size_t *offsets; /* by section, in the image */
    Image *image;
} Linker;

static const void *contents(const Linker *l, const Elf64_Shdr *section) {
    return l->object + section->sh_offset;
}

static const char *relocate(const Linker *l, const Elf64_Shdr *table) {
    const Elf64_Shdr *symbol_table = &l->sections[table->sh_link];
    const Elf64_Sym *symbols = contents(l, symbol_table);
    const Elf64_Rela *entries = contents(l, table);
    for (const Elf64_Rela *entry = entries; entry < entries + table->sh_size / sizeof *entry; entry++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
            return "the code calls a library function";
        if (ELF64_R_TYPE(entry->r_info) != R_X86_64_PC32 && ELF64_R_TYPE(entry->r_info) != R_X86_64_PLT32)
            return "the code is not position-independent";
        size_t place = l->offsets[table->sh_info] + entry->r_offset;
        int32_t distance = (int32_t)(l->offsets[symbol->st_shndx] + symbol->st_value + (size_t)entry->r_addend - place);
        memcpy(l->image->bytes + place, &distance, sizeof distance);
    }
    return NULL;
}

static void find_entry(const Linker *l, const Elf64_Shdr *table) {
    const Elf64_Sym *symbols = contents(l, table);
    const char *names = contents(l, &l->sections[table->sh_link]);
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++)
        if (strcmp(names + symbol->st_name, "run") == 0)
            l->image->entry = (uint32_t)(l->offsets[symbol->st_shndx] + symbol->st_value);
}

static const char *fill(const Linker *l, size_t count) {
    for (size_t i = 0; i < count; i++)
        if ((l->sections[i].sh_flags & SHF_ALLOC) && l->sections[i].sh_type != SHT_NOBITS)
            memcpy(l->image->bytes + l->offsets[i], contents(l, &l->sections[i]), l->sections[i].sh_size);
    const char *error = NULL;
    for (const Elf64_Shdr *section = l->sections; section < l->sections + count && !error; section++) {
        if (section->sh_type == SHT_SYMTAB)
            find_entry(l, section);
        if (section->sh_type == SHT_RELA && (l->sections[section->sh_info].sh_flags & SHF_ALLOC))
            error = relocate(l, section);
    }
    return error;
}

const char *link_object(const uint8_t *object, Image *image) {
    const Elf64_Ehdr *header = (const void *)object;
    Linker l = {object, (const void *)(object + header->e_shoff), calloc(header->e_shnum, sizeof(size_t)), image};
    *image = (Image){0};
    for (size_t i = 0; l.offsets && i < header->e_shnum; i++) {
        if (l.sections[i].sh_flags & SHF_ALLOC) {
            size_t alignment = l.sections[i].sh_addralign ? l.sections[i].sh_addralign : 1;
            l.offsets[i] = (image->size + alignment - 1) / alignment * alignment;
            image->size = l.offsets[i] + l.sections[i].sh_size;
        }
    }
    image->bytes = calloc(image->size + 1, 1);
    const char *error = l.offsets && image->bytes ? fill(&l, header->e_shnum) : "out of memory";
    free(l.offsets);
    return error;
}
