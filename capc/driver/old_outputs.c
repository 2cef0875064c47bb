#include "driver/old_outputs.h"

#include "base/files.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Each takes a descriptor, of which the compiler and capc need some too.
enum { MOST_HELD = 512 };

struct old_output {
    struct old_output *next;
    const char *path;
    int descriptor;
    struct stat status;
};

static struct old_output *hold(struct options *options, const char *path, struct old_output *others)
{
    struct old_output old = {.next = others, .path = path};
    if (same(path, "-") || (others && others->descriptor >= MOST_HELD))
        return others;
    if (access(join_path(&options->arena, folder_of(&options->arena, path), "."), F_OK) != 0)
        fail(STATUS_FAILURE, "cannot write '%s': %s", path, strerror(errno));
    if (lstat(path, &old.status) != 0)
        return others;
    if (S_ISDIR(old.status.st_mode))
        fail(STATUS_FAILURE, "cannot write '%s': it is a folder", path);
    if (!S_ISREG(old.status.st_mode) || (old.descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return others;
    // The assembler and the linker make a new file, but the compiler proper would write over this one.
    if (options->mode > MODE_OBJECT && access(path, W_OK) == 0)
        unlink(path);
    return memcpy(NEW(&options->arena, struct old_output), &old, sizeof old);
}

struct old_output *hold_old_outputs(struct options *options)
{
    struct old_output *outputs = NULL;
    if (options->mode == MODE_SYNTAX || !options->inputs)
        return NULL;
    if (options->output || options->mode == MODE_LINK)
        return hold(options, options->output ? options->output : "a.out", NULL);
    const char *extension = options->mode == MODE_OBJECT ? ".o" : ".s";
    for (const struct input *input = options->inputs; input && options->mode <= MODE_ASSEMBLY; input = input->next)
        if (input->unit || has_extension(input->path, ".c"))
            outputs = hold(options, with_extension(&options->arena, base_name(input->path), extension), outputs);
    return outputs;
}

// With its old time, so that make still finds it out of date.
static bool restore(const struct old_output *old, struct problem *problem)
{
    struct output *output = output_open(old->path, problem);
    if (!output)
        return false;
    FILE *stream = output_stream(output);
    char piece[1 << 16];
    ssize_t length;
    while ((length = read(old->descriptor, piece, sizeof piece)) > 0)
        fwrite(piece, 1, (size_t)length, stream);
    if (length < 0) {
        problem_set(problem, "cannot read the old %s: %s", old->path, strerror(errno));
        output_discard(output);
        return false;
    }
    fflush(stream);
    fchmod(fileno(stream), old->status.st_mode & ACCESSPERMS);
    futimens(fileno(stream), (struct timespec[]){old->status.st_atim, old->status.st_mtim});
    return output_commit(output, problem);
}

void restore_old_outputs(const struct old_output *outputs)
{
    struct problem problem;
    for (const struct old_output *old = outputs; old; old = old->next)
        if (access(old->path, F_OK) != 0 && !restore(old, &problem))
            fail(STATUS_FAILURE, "%s", problem.text);
}
