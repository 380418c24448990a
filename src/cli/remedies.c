#include "cli/cli.h"

/* By words of the reason. The first match counts. `$` stands for "stream" or "loop". */
static const struct {
    const char *words, *remedy;
} remedies[] = {
    {"bromo.exclude has", "correct the name, or take it out of bromo.exclude"},
    {"bromo.offload has", "correct the name, or take it out of bromo.offload"},
    {"bromo.exclude", "take it out of bromo.exclude"},
    {"bromo.memory", "raise bromo.memory, or split the $"},
    {"bromo.cache", "set bromo.cache to a folder that has room"},
    {"floating sum", "set bromo.relaxed=true if the sum's last places may differ"},
    {"stays sequential", "let no iteration use what another writes, for instance by writing to a second array"},
    {"no loop that is long enough", "offload the method that has the long loop"},
    {"calls that never compile", "move the I/O, locks and text out of the loop"},
    {"keeps an object in a local", "keep numbers between iterations, or store each iteration's object in an array"},
    {"not a counted loop", "count with an int or a long, towards a bound that the loop does not change"},
    {"species", "keep species and operators in static final fields, and one species in each variable"},
    {"foreign memory", "use a segment's own get and set, with the layout of a number, on JDK 21 or later"},
    {"confined to one thread", "allocate from Arena.ofShared or Arena.ofAuto"},
    {"writes to a mapped file", "write to an array, and copy that to the file after the $"},
    {"raw memory", "use a MemorySegment or a direct buffer"},
    {"it calls VarHandle", "use a plain access, or an AtomicInteger, an AtomicLong or their arrays"},
    {"java.lang.StrictMath", "run on JDK 21 or later, or use Math"},
    {"builds a string", "compute numbers in the $, and format them after it"},
    {"java.io.", "move the I/O out of the $"},
    {"java.math.", "use long or double in the $"},
    {"without synchronization", "use an atomic, or turn the update into a reduction"},
    {"takes a lock", "give each item its own result, or use an AtomicLong or a LongAdder"},
    {"synchronized", "give each item its own result, or use an AtomicLong or a LongAdder"},
    {"volatile", "read the field into a local variable before the $"},
    {"waits on an atomic", "let no item wait for another"},
    {"more than a counter", "only add to the atomic and ignore its value, or turn the update into a reduction"},
    {"searches with side effects", "do the side effects after the search, and draw its random numbers before it"},
    {"keep their order", "turn the update into a reduction, and draw seeded random numbers before the loop"},
    {"thread-local value", "overwrite the value's numbers before reading them, or make it inside the $"},
    {"past its limit", "do the side effects after the limit"},
    {"not initialized", "none is needed if this is rare; otherwise use the class once before the $"},
    {"its source", "stream over an array, an ArrayList or a range"},
    {"flatMap", "search inside the lambda, with a loop or a stream of its own"},
    {"needs every element", "do the heavy work in a stream that ends in toArray, and sort or limit afterwards"},
    {"all its work is in its end", "move the work into a map stage before the end"},
    {"too many objects", "keep the data in arrays of primitives, or do more work in each launch"},
    {"heap has no room", "raise -Xmx, or split the $"},
    {"heap is full", "raise -Xmx, or split the $"},
    {"working memory", "split the work into several $s"},
    {"native memory", "give the process more memory, or lower -Xmx"},
    {"of memory", "split the $, or free the device's memory"},
    {"device was lost", "check the device's driver, and start the program again"},
    {"watchdog", "give each item less work, or use a GPU that drives no display"},
    {"runs for long", "give each item less work"},
    {"shape", "keep the classes and nulls of the objects that it reaches the same between launches"},
    {"too large", "split the work into several $s"},
    {"recurs", "use a loop, or limit the depth"},
    {"lacks", "choose another device: `bromo devices` lists them"},
    {"it calls", "make that call before or after the $"},
};

const char *remedy_for(Arena *arena, const char *reason, const char *unit) {
    /* What follows is the user's method, whose name could match anything. */
    const char *place = strstr(reason, ", in ");
    size_t length = place ? (size_t)(place - reason) : strlen(reason);
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        if (!memmem(reason, length, remedies[i].words, strlen(remedies[i].words)))
            continue;
        const char *remedy = remedies[i].remedy, *mark = strchr(remedy, '$');
        return mark ? arena_format(arena, "%.*s%s%s", (int)(mark - remedy), remedy, unit, mark + 1) : remedy;
    }
    return NULL;
}
