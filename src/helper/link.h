#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *bytes; /* from malloc() */
    size_t size;
    uint32_t entry;
} Image;

/* Lays an x86-64 ELF object out as one block that runs at any page-aligned address. Returns null, or what is wrong. */
const char *link_object(const uint8_t *object, Image *image);
