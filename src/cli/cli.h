/* The `bromo` command. Each subcommand gets the words from its own name on, and gives the exit status. */
#pragma once

#include "diag/options.h"

enum { EXIT_USAGE = 2, EXIT_NO_JAVA = 127 };

typedef Vec(const char *) WordVec;

int compile_command(Arena *arena, int count, char **words);
int devices_command(Arena *arena, int count, char **words);
int explain_command(Arena *arena, int count, char **words);
int run_command(Arena *arena, int count, char **words);

/* main.c: says what is wrong with the command line, and gives EXIT_USAGE. */
int usage_error(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* compile.c */
void print_targets(void);
/* remedies.c: what a user can do about the reason that a site or an item stayed on the JVM; null if nothing
 * is known. `unit` is "stream" or "loop". */
const char *remedy_for(Arena *arena, const char *reason, const char *unit);

/* java.c */
/* `java` with the agent, to which the caller adds. */
WordVec java_command(Arena *arena);
void add_words(Arena *arena, WordVec *command, int count, const char *const *words);
/* Replaces this process. Returns only on failure, with the exit status. */
int become(Arena *arena, WordVec *command);
/* Gives the exit status, as a shell would. Signals that end the program leave this process running. */
int run_and_wait(Arena *arena, WordVec *command);

#define UNTRACKED_FORMAT "Each launch copies even the data that has not changed, since Bromo cannot track writes: %s.\n"
