// Paths, and reading files.
#include "base/files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_same_file(const char *left, const char *right)
{
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

const char *folder_of(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *join_path(struct arena *arena, const char *folder, const char *name)
{
    if (*name == '/' || same(folder, "."))
        return name;
    return arena_format(arena, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

const char *with_extension(struct arena *arena, const char *path, const char *extension)
{
    const char *dot = strrchr(base_name(path), '.');
    return arena_format(arena, "%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, extension);
}

const char *real_path(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_format(arena, "%s", resolved) : path;
}

const char *relative_path(struct arena *arena, const char *from, const char *to)
{
    from = join_path(arena, from, "");
    to = join_path(arena, to, "");
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    struct text path = {0};
    for (const char *slash = strchr(from + shared, '/'); slash; slash = strchr(slash + 1, '/'))
        text_format(&path, "../");
    text_format(&path, "%s", to + shared);
    const char *result = text_finish(&path, arena);
    return *result ? result : ".";
}

bool read_file(const char *path, struct text *text)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char piece[1 << 16];
    size_t length;
    do {
        length = fread(piece, 1, sizeof piece, file);
        text_add(text, piece, length);
    } while (length == sizeof piece && text->length <= LARGEST_SOURCE);
    int cause = ferror(file) ? errno : text->length > LARGEST_SOURCE ? EFBIG : 0;
    fclose(file);
    errno = cause;
    return cause == 0;
}

struct source *load_source(struct arena *arena, const char *path)
{
    struct text text = {0};
    struct source *source = read_file(path, &text) ? source_from_text(arena, path, text.bytes, text.length) : NULL;
    int cause = errno;
    free(text.bytes);
    errno = cause;
    return source;
}
