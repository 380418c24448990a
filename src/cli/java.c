/* Starts the JVM that JAVA_HOME or PATH gives, with the jar that lies beside this program. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

static const char *jar_path(Arena *arena) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        bail(arena, STATUS_UNSUPPORTED, "cannot find this program's folder: %s", strerror(errno));
    const char *jar = arena_format(arena, "%.*s/bromo.jar", (int)(strrchr(self, '/') - self), self);
    if (access(jar, R_OK) != 0)
        bail(arena, STATUS_UNSUPPORTED, "cannot read %s: %s", jar, strerror(errno));
    return jar;
}

void add_words(Arena *arena, WordVec *command, int count, const char *const *words) {
    for (int i = 0; i < count; i++)
        vec_push(arena, command, words[i]);
}

WordVec java_command(Arena *arena) {
    const char *home = getenv("JAVA_HOME");
    const char *words[] = {home && *home ? arena_format(arena, "%s/bin/java", home) : "java",
                           "--enable-native-access=ALL-UNNAMED", arena_format(arena, "-javaagent:%s", jar_path(arena))};
    WordVec command = {0};
    add_words(arena, &command, COUNT_OF(words), words);
    return command;
}

int become(Arena *arena, WordVec *command) {
    vec_push(arena, command, NULL);
    execvp(command->items[0], (char **)command->items);
    fprintf(stderr, "bromo: cannot run %s (%s): install JDK 17 or later, or set JAVA_HOME\n", command->items[0],
            strerror(errno));
    return EXIT_NO_JAVA;
}

static volatile sig_atomic_t child;

static void pass_on(int number) {
    kill(child, number);
}

int run_and_wait(Arena *arena, WordVec *command) {
    if ((child = fork()) == 0)
        _exit(become(arena, command));
    if (child < 0) {
        fprintf(stderr, "bromo: cannot start a process: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    /* A terminal sends these two to the program as well. */
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGTERM, pass_on);
    int outcome = 0;
    waitpid(child, &outcome, 0);
    signal(SIGTERM, SIG_DFL);
    return WIFSIGNALED(outcome) ? 128 + WTERMSIG(outcome) : WEXITSTATUS(outcome);
}

int run_command(Arena *arena, int count, char **words) {
    if (count < 2)
        return usage_error("run", "name a class or a jar");
    WordVec command = java_command(arena);
    add_words(arena, &command, count - 1, (const char *const *)words + 1);
    return become(arena, &command);
}
