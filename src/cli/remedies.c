#include "cli/cli.h"

/* By words of the reason. The first match counts. */
static const struct {
    const char *words, *remedy;
} remedies[] = {
    {"bromo.exclude", "take it out of bromo.exclude"},
    {"java.lang.StrictMath", "run on JDK 21 or later, or use Math"},
    {"builds a string", "compute numbers in the stream, and format them after it"},
    {"java.io.", "move the I/O out of the stream"},
    {"java.math.", "use long or double in the stream"},
    {"takes a lock", "give each item its own result, or use an AtomicLong or a LongAdder"},
    {"synchronized", "give each item its own result, or use an AtomicLong or a LongAdder"},
    {"without synchronization", "use an atomic, or turn the update into a reduction"},
    {"volatile", "read the field into a local variable before the stream"},
    {"waits on an atomic", "let no item wait for another"},
    {"not initialized", "none is needed if this is rare; otherwise use the class once before the stream"},
    {"its source", "stream over an array, an ArrayList or a range"},
    {"flatMap", "end the stream in forEach or a reduction, or nest a loop in the lambda"},
    {"needs every element", "do the heavy work in a stream that ends in toArray, and sort or limit afterwards"},
    {"all its work is in its end", "move the work into a map stage before the end"},
    {"heap has no room", "raise -Xmx, or split the stream"},
    {"of memory", "split the stream, or free the device's memory"},
    {"shape", "keep the classes and nulls of the objects that it reaches the same between launches"},
    {"too large", "split the work into several streams"},
    {"recurs", "use a loop, or limit the depth"},
    {"lacks", "choose another device: `bromo devices` lists them"},
    {"it calls", "make that call before or after the stream"},
};

const char *remedy_for(const char *reason) {
    /* What follows is the user's method, whose name could match anything. */
    const char *place = strstr(reason, ", in ");
    size_t length = place ? (size_t)(place - reason) : strlen(reason);
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (memmem(reason, length, remedies[i].words, strlen(remedies[i].words)))
            return remedies[i].remedy;
    return "none is needed if this is rare; docs/java.md lists what compiles";
}
