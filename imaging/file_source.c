// Voxels in one file: read by position, or through zlib.
#include "file_io.h"
#include "volume_internal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

// Deflate cannot shrink data by more than this.
enum { MOST_GZIP_RATIO = 1032, INPUT_BYTES = 1 << 16 };

struct file_source {
    struct source source;
    struct file_span span;
    int descriptor;
    z_stream stream;
    uint8_t *input;       // and after it, room for what is skipped; NULL if nothing is deflated
    int64_t taken, given; // the places in the file and in what it unpacks to
    bool ended;           // between two gzip members, or after the last
    char path[PATH_MAX];
};

static bool wrong_length(const struct file_source *file, int64_t length, struct problem *problem)
{
    int64_t needed = file->span.start + file->span.count;
    return problem_set(problem, "%s: %s: it holds %" PRId64 " bytes, and its %s calls for %" PRId64, file->path,
                       length < needed ? "the file is truncated" : "the file is too long", length,
                       file->span.exact ? "description" : "header", needed);
}

static bool read_plain(struct source *source, int64_t offset, size_t count, void *bytes, struct problem *problem)
{
    struct file_source *file = (struct file_source *)source;
    offset += file->span.start;
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(file->descriptor, (char *)bytes + done, count - done, offset + (int64_t)done);
        if (got == 0)
            return problem_set(problem, "%s: the file was truncated while it was being read", file->path);
        if (got < 0 && errno != EINTR)
            return problem_set(problem, "%s: %s", file->path, strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

// Unpacks up to `count` bytes. Returns how many, or -1. What follows the last member is ignored, as gzip does.
static int64_t unpack(struct file_source *file, uint8_t *bytes, size_t count, struct problem *problem)
{
    z_stream *stream = &file->stream;
    stream->next_out = bytes;
    stream->avail_out = MIN(count, 1U << 30);
    while (stream->next_out == bytes) {
        if (stream->avail_in == 0) {
            ssize_t got = pread(file->descriptor, stream->next_in = file->input, INPUT_BYTES, file->taken);
            if (got < 0)
                return file_problem(problem, file->path) - 1;
            file->taken += stream->avail_in = got;
        }
        if (file->ended && (stream->avail_in == 0 || *stream->next_in != 0x1f))
            return 0;
        if (file->ended)
            inflateReset(stream);
        int code = inflate(stream, Z_NO_FLUSH);
        file->ended = code == Z_STREAM_END;
        if (code == Z_BUF_ERROR)
            return problem_set(problem, "%s: the file is truncated: its gzip data ends early", file->path) - 1;
        if (code != Z_OK && !file->ended)
            return problem_set(problem, "%s: damaged gzip data: %s", file->path,
                               stream->msg ? stream->msg : zError(code)) -
                   1;
    }
    file->given += stream->next_out - bytes;
    return stream->next_out - bytes;
}

// The checksum comes last, so damage may show only once everything has been read.
static bool check_gzip_end(struct file_source *file, struct problem *problem)
{
    int64_t got;
    while ((got = unpack(file, file->input + INPUT_BYTES, INPUT_BYTES, problem)) > 0)
        if (file->span.exact)
            return problem_set(problem, "%s: the file is too long: its description calls for %" PRId64 " bytes",
                               file->path, file->span.count);
    return got == 0;
}

static bool read_gzip(struct source *source, int64_t offset, size_t count, void *bytes, struct problem *problem)
{
    struct file_source *file = (struct file_source *)source;
    int64_t from = file->span.start + offset, to = from + (int64_t)count, needed = file->span.start + file->span.count;
    if (from < file->given) {
        inflateReset(&file->stream);
        file->taken = file->span.deflated_from;
        file->given = file->stream.avail_in = 0;
        file->ended = false;
    }
    while (file->given < to) {
        int64_t got = file->given < from
                          ? unpack(file, file->input + INPUT_BYTES, MIN(INPUT_BYTES, from - file->given), problem)
                          : unpack(file, (uint8_t *)bytes + (file->given - from), to - file->given, problem);
        if (got == 0)
            problem_set(problem, "%s: the file is truncated: it unpacks to less than the %" PRId64 " bytes needed",
                        file->path, needed);
        if (got <= 0)
            return false;
    }
    return to < needed || check_gzip_end(file, problem);
}

static void close_file(struct source *source)
{
    struct file_source *file = (struct file_source *)source;
    if (file->descriptor >= 0)
        close(file->descriptor);
    inflateEnd(&file->stream);
    free(file->input);
    free(file);
}

static bool is_gzip(const struct file_source *file)
{
    uint8_t magic[3];
    return (file->span.may_be_gzip || ends_with(file->path, ".gz")) &&
           pread(file->descriptor, magic, sizeof magic, 0) == sizeof magic && memcmp(magic, "\x1f\x8b\x08", 3) == 0;
}

static bool open_file(struct file_source *file, struct problem *problem)
{
    struct stat status;
    int64_t needed = file->span.start + file->span.count;
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return problem_set(problem, "%s: %s", file->path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return problem_set(problem, "%s: not a regular file", file->path);
    if (!file->span.deflated && !is_gzip(file))
        return status.st_size == needed || (status.st_size > needed && !file->span.exact) ||
               wrong_length(file, status.st_size, problem);
    if (needed / MOST_GZIP_RATIO > status.st_size)
        return problem_set(problem, "%s: the file is truncated: it is too short to unpack to %" PRId64 " bytes",
                           file->path, needed);
    enum { EITHER_HEADER = 32 };
    if (!(file->input = malloc(2 * INPUT_BYTES)) || inflateInit2(&file->stream, MAX_WBITS + EITHER_HEADER) != Z_OK)
        return out_of_memory(problem);
    file->taken = file->span.deflated_from;
    file->source.read = read_gzip;
    file->source.sequential = true;
    return true;
}

struct source *file_source(const char *path, struct file_span span, struct problem *problem)
{
    struct file_source *file = calloc(1, sizeof *file);
    if (!file) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    file->source = (struct source){.read = read_plain, .close = close_file};
    file->span = span;
    snprintf(file->path, sizeof file->path, "%s", path);
    if (open_file(file, problem))
        return &file->source;
    close_file(&file->source);
    return NULL;
}
