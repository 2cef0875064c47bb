// The C compiler, and where the runtime's header and library are.
#include "driver/toolchain.h"

#include "base/files.h"
#include "driver/configuration.h"
#include "problem.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct toolchain find_toolchain(struct arena *arena)
{
    const char *home = folder_of(arena, real_path(arena, "/proc/self/exe"));
    struct text note = {0};
    bool is_build_tree = read_file(join_path(arena, home, "runtime-headers.txt"), &note);
    char *headers = text_finish(&note, arena);
    headers[strcspn(headers, "\n")] = '\0';
    struct toolchain toolchain = {
        is_build_tree ? headers : join_path(arena, home, relative_path(arena, BIN_FOLDER, INCLUDE_FOLDER)),
        join_path(arena, home, is_build_tree ? "../libcap" : relative_path(arena, BIN_FOLDER, LIBRARY_FOLDER)),
    };
    toolchain =
        (struct toolchain){real_path(arena, toolchain.include_folder), real_path(arena, toolchain.library_folder)};
    if (!is_file(join_path(arena, toolchain.include_folder, "cap/generated.h")))
        fail(STATUS_FAILURE, "the runtime's headers are not in '%s', where they were installed with capc",
             toolchain.include_folder);
    return toolchain;
}

static void add_words(struct strings *command, struct arena *arena, const char *words)
{
    while (*(words += strspn(words, " \t"))) {
        size_t length = strcspn(words, " \t");
        strings_add(command, arena, arena_copy(arena, words, length));
        words += length;
    }
}

// `make CC=capc` exports that setting, and capc must not start itself for ever.
static bool names_capc(const struct strings *command)
{
    for (int i = 0; i < command->count; i++)
        if (same(base_name(command->items[i]), "capc"))
            return true;
    return false;
}

struct strings start_command(struct options *options)
{
    struct strings command = {0};
    const char *compiler = getenv("CC");
    if (compiler && is_file(compiler) && strchr(compiler, '/'))
        strings_add(&command, &options->arena, compiler);
    else if (compiler)
        add_words(&command, &options->arena, compiler);
    if (command.count == 0 || names_capc(&command)) {
        command = (struct strings){0};
        add_words(&command, &options->arena, DEFAULT_COMPILER);
    }
    add_words(&command, &options->arena, RUNTIME_FLAGS);
    if (options->sanitizes_cap)
        add_words(
            &command, &options->arena,
            "-Dcap_rt_checks -g -fsanitize=address,undefined -fno-sanitize-recover=undefined -fno-omit-frame-pointer");
    if (!options->sets_optimisation) // the optimiser would merge or drop the very accesses that are to be checked
        strings_add(&command, &options->arena, options->sanitizes_cap ? "-O0" : "-O2");
    return command;
}

void add_runtime_library(struct options *options, const struct toolchain *toolchain, struct strings *command)
{
    struct arena *arena = &options->arena;
    const char *checked = join_path(arena, toolchain->library_folder, "libcaprt-tsan.a");
    const char *library =
        join_path(arena, toolchain->library_folder, options->makes_library ? "libcaprt.so" : "libcaprt.a");
    if (options->sanitizes_threads && !options->makes_library && is_file(checked))
        library = checked;
    if (options->sanitizes_cap)
        library = join_path(arena, toolchain->library_folder, "libcaprt-checked.a");
    if (!is_file(library))
        fail(STATUS_FAILURE, "the runtime library '%s' is missing", library);
    strings_add(command, arena, "-Xlinker"); // so that no -x applies to it
    strings_add(command, arena, library);
    if (options->makes_library) {
        add_words(command, arena, STAY_LOADED " -Xlinker");
        strings_add(command, arena, arena_format(arena, "-rpath=%s", toolchain->library_folder));
    }
    add_words(command, arena, options->links_statically ? STATIC_LIBRARIES : RUNTIME_LIBRARIES);
}

static void redirect(posix_spawn_file_actions_t *actions, int descriptor, const char *path)
{
    if (path)
        posix_spawn_file_actions_addopen(actions, descriptor, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
}

int run_command(const struct strings *command, const char *output_path, const char *error_path)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    redirect(&actions, STDOUT_FILENO, output_path);
    redirect(&actions, STDERR_FILENO, error_path);
    signal(SIGCHLD, SIG_DFL); // if it was ignored, there would be no status to wait for
    pid_t child;
    int cause = posix_spawnp(&child, command->items[0], &actions, NULL, (char *const *)command->items, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (!cause && waitpid(child, &status, 0) < 0)
        cause = errno == EINTR ? 0 : errno;
    if (cause)
        fprintf(stderr, "capc: error: cannot run the C compiler '%s': %s; install it, or name another in $CC\n",
                command->items[0], strerror(cause));
    else if (WIFSIGNALED(status))
        fprintf(stderr, "capc: error: '%s' was stopped by a signal: %s\n", command->items[0],
                strsignal(WTERMSIG(status)));
    return cause || WIFSIGNALED(status) ? STATUS_FAILURE : WEXITSTATUS(status);
}
