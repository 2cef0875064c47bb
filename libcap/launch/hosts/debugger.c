#include "launch/hosts/debugger.h"

#include "map/layout.h"
#include "map/options.h"
#include "process/origin.h"
#include "transport/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// Set under gdb, to the descriptor of the program's standard output.
#define DEBUGGED_VARIABLE "CAP_INTERNAL_DEBUGGED"

static struct buffer own_command;
static bool is_under_debugger;

bool is_debugged(int process)
{
    return options.debug && strcmp(options.debug, layout.processes[process].name) == 0;
}

static void append_words(struct buffer *words, char *const *more)
{
    for (; *more; more++)
        buffer_append(words, more, sizeof *more);
}

char **debugger_command(char *const *command, int output)
{
    static char mark[80];
    snprintf(mark, sizeof mark, "-iex=set environment " DEBUGGED_VARIABLE "=%d", output);
    static char *const always[] = {"gdb", "-quiet", "-return-child-result", "-iex=set print thread-events off",
                                   mark,  NULL};
    // `continue` lets the runtime say in which function of which thread it was.
    static char *const unattended[] = {"-batch",
                                       "-ex=handle SIGTERM SIGPIPE nostop noprint pass",
                                       "-ex=run",
                                       "-ex=thread apply all -s backtrace",
                                       "-ex=thread apply all -s -q continue",
                                       NULL};
    struct buffer words = {0};
    append_words(&words, always);
    if (output != STDOUT_FILENO)
        append_words(&words, unattended);
    append_words(&words, (char *[]){"--args", NULL});
    append_words(&words, command);
    buffer_append(&words, &(char *){NULL}, sizeof(char *));
    return (char **)words.bytes;
}

void debugger_note_start(int argc, char **argv)
{
    char *mark = take_variable(DEBUGGED_VARIABLE);
    is_under_debugger = mark != NULL;
    int output = mark ? (int)strtol(mark, NULL, 10) : STDOUT_FILENO;
    if (output != STDOUT_FILENO && dup2(output, STDOUT_FILENO) >= 0)
        close(output);
    free(mark);
    buffer_append(&own_command, argv, (size_t)argc * sizeof *argv);
    buffer_append(&own_command, (char *[2]){NULL}, 2 * sizeof(char *));
}

void debugger_take_over(void)
{
    if (is_under_debugger)
        return;
    char **command = (char **)own_command.bytes;
    command[0] = origin.executable;
    int output = STDOUT_FILENO;
    if (!isatty(STDIN_FILENO)) {
        output = fcntl(STDOUT_FILENO, F_DUPFD, STDERR_FILENO + 1);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    command = debugger_command(command, output);
    execvp(command[0], command);
    die(STATUS_FAILED, "--cap-debug cannot run gdb: %s", strerror(errno));
}
