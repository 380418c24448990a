/* The C++ runtime inside the helper refers to two functions that glibc 2.34 lacks. */
#include <stdint.h>
#include <sys/random.h>

uint32_t random_word(void) __asm__("arc4random");
int find_unwind_tables(void *address, void *result) __asm__("_dl_find_object");

uint32_t random_word(void) {
    uint32_t word = 0;
    getentropy(&word, sizeof word);
    return word;
}

/* Nothing catches an exception, so one ends the helper with or without them. */
int find_unwind_tables(void *address, void *result) {
    (void)address, (void)result;
    return -1;
}
