#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

#define VERSION "0.1.0"

typedef struct {
    const char *name, *synopsis, *summary, *details;
    int (*run)(Arena *arena, int count, char **words);
} Command;

static const Command commands[] = {
    {"run", "[JAVA OPTIONS] CLASS|-jar FILE [ARGS]", "Runs `java` with Bromo's agent.",
     "Options such as -Dbromo.device=cpu go among Java's. The exit status is the program's.\n", run_command},
    {"explain", "[JAVA OPTIONS] CLASS|-jar FILE [ARGS]",
     "Runs a program, and then shows where each stream ran and why.",
     "It writes to standard error. The exit status is the program's.\n", explain_command},
    {"devices", "", "Lists the devices, and says why any is missing.", "", devices_command},
    {"compile", "[-cp PATH] --target NAME [OPTIONS] CLASS::METHOD",
     "Compiles a static method for a target, with no device present.",
     "The method takes the int index last, or a KernelContext first. Name one of several\n"
     "overloads as CLASS::METHOD(float[],int). Static initialisers run; the method does not.\n\n"
     "  -cp PATH       where the classes are (default: CLASSPATH, or else .)\n"
     "  --target NAME  see below\n"
     "  --group SIZE   of a KernelContext's groups, such as 16x16 (default: 256)\n"
     "  --listing      give a binary target's code in its readable form\n"
     "  --relaxed      as -Dbromo.relaxed=true\n"
     "  -o FILE        where the code goes (default: standard output)\n",
     compile_command},
};

typedef struct {
    Arena arena;
    const Command *command;
    int count, status;
    char **words;
} Invocation;

int usage_error(const char *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("bromo: ", stderr);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, " (see bromo %s%s--help)\n", command, *command ? " " : "");
    va_end(arguments);
    return EXIT_USAGE;
}

static int print_help(const Command *command) {
    if (command) {
        printf("usage: bromo %s %s\n\n%s\n%s", command->name, command->synopsis, command->summary, command->details);
        if (command->run == compile_command)
            print_targets();
        return EXIT_SUCCESS;
    }
    puts("usage: bromo COMMAND [--help] ...\n       bromo --version\n\nBromo runs ordinary Java on GPUs and SIMD "
         "cores.\n");
    for (command = commands; command < commands + COUNT_OF(commands); command++)
        printf("  %-9s%s\n", command->name, command->summary);
    puts("\nExit status: 0 done, 1 failed, 2 bad command line, 127 no Java.");
    return EXIT_SUCCESS;
}

static bool asks_for_help(const char *word) {
    return same_text(word, "--help") || same_text(word, "-h") || same_text(word, "help");
}

static void run_invocation(void *context) {
    Invocation *it = context;
    it->status = it->command->run(&it->arena, it->count, it->words);
}

static int dispatch(int count, char **words) {
    if (count < 1)
        return usage_error("", "name a command");
    if (same_text(words[0], "--version"))
        return puts("bromo " VERSION) < 0;
    bool helps = asks_for_help(words[0]);
    if (helps && count == 1)
        return print_help(NULL);
    Invocation it = {.count = count, .words = words, .status = EXIT_FAILURE};
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++)
        it.command = same_text(command->name, words[helps]) ? command : it.command;
    if (!it.command)
        return usage_error("", "there is no command '%s'", words[helps]);
    if (helps || (count > 1 && *words[1] == '-' && asks_for_help(words[1])))
        return print_help(it.command);
    if (!arena_try(&it.arena, run_invocation, &it))
        fprintf(stderr, "bromo: %s\n", it.arena.status.message);
    arena_release(&it.arena);
    return it.status;
}

int main(int argc, char **argv) {
    int status = dispatch(argc - 1, argv + 1);
    return fflush(stdout) != 0 && status == EXIT_SUCCESS ? EXIT_FAILURE : status;
}
