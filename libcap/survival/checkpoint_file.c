#include "checkpoint_file.h"

#include "map/options.h"
#include "program/program.h"
#include "tokens/array.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FORMAT_NAME "cap-checkpoint "

struct heading {
    char format[sizeof FORMAT_NAME + 1];
    XXH128_canonical_t build, checksum;
};

static const char this_format[] = FORMAT_NAME "1\n";
static XXH128_canonical_t this_build;
static int folder = -1;

static XXH128_canonical_t checksum_of(const void *bytes, size_t size, const XXH128_canonical_t *build)
{
    XXH128_canonical_t checksum;
    XXH128_canonicalFromHash(&checksum, XXH3_128bits_withSeed(bytes, size, XXH128_hashFromCanonical(build).low64));
    return checksum;
}

// A changed leaf may give other results, so any change of the executable counts.
static void identify_build(void)
{
    struct stat status;
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    void *bytes = file >= 0 && fstat(file, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        die(STATUS_FAILED, "--cap-checkpoint: cannot read this program's executable: %s", strerror(errno));
    XXH128_canonicalFromHash(&this_build, XXH3_128bits_withSeed(bytes, (size_t)status.st_size, program.fingerprint));
    munmap(bytes, (size_t)status.st_size);
    close(file);
}

void checkpoint_folder_prepare(void)
{
    if ((mkdir(options.checkpoint, 0700) != 0 && errno != EEXIST) ||
        (folder = open(options.checkpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        access(options.checkpoint, W_OK) != 0)
        die(STATUS_FAILED, "--cap-checkpoint: cannot write in %s: %s", options.checkpoint, strerror(errno));
    identify_build();
}

static const char *find_flaw(const struct heading *heading, const bytes_token *state)
{
    XXH128_canonical_t checksum = checksum_of(state->bytes.cap_data_, state->bytes.cap_count_, &heading->build);
    if (memcmp(heading->format, this_format, sizeof heading->format) != 0)
        return memcmp(heading->format, FORMAT_NAME, strlen(FORMAT_NAME)) == 0
                   ? "has a format that this release does not read"
                   : "is damaged";
    if (memcmp(&checksum, &heading->checksum, sizeof checksum) != 0)
        return "is damaged";
    return memcmp(&heading->build, &this_build, sizeof this_build) != 0
               ? "was written by a different build of this program"
               : NULL;
}

char *checkpoint_read(const char *path, bytes_token **state)
{
    *state = NULL;
    struct stat status;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOENT ? NULL : format_text("cannot read the checkpoint %s: %s", path, strerror(errno));
    struct heading heading = {0};
    size_t size = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > sizeof heading
                      ? (size_t)status.st_size - sizeof heading
                      : 0;
    bytes_token *bytes = cap_rt_new(&bytes_type);
    array_create(&bytes->bytes, &byte_element, size);
    bool is_whole =
        size && fread(&heading, sizeof heading, 1, file) == 1 && fread(bytes->bytes.cap_data_, size, 1, file) == 1;
    fclose(file);
    const char *flaw = is_whole ? find_flaw(&heading, bytes) : "is damaged";
    if (!flaw) {
        *state = bytes;
        return NULL;
    }
    cap_delete(bytes);
    return format_text("the checkpoint %s %s; remove it to start this call afresh", path, flaw);
}

static int write_whole(const char *path, const bytes_token *state)
{
    struct heading heading = {.build = this_build,
                              .checksum = checksum_of(state->bytes.cap_data_, state->bytes.cap_count_, &this_build)};
    memcpy(heading.format, this_format, sizeof heading.format);
    unlink(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return errno;
    bool is_written = fwrite(&heading, sizeof heading, 1, file) == 1 &&
                      fwrite(state->bytes.cap_data_, state->bytes.cap_count_, 1, file) == 1 && fflush(file) == 0 &&
                      fsync(descriptor) == 0;
    int error = is_written ? 0 : errno;
    return fclose(file) != 0 && !error ? errno : error;
}

// It has one name, so killed runs leave no pile. The folder's lock keeps two programs from writing it together.
static char *partial_name(const char *path)
{
    return format_text("%s.partial", path);
}

int checkpoint_write(const char *path, const bytes_token *state)
{
    char *partial = partial_name(path);
    flock(folder, LOCK_EX);
    int error = write_whole(partial, state);
    if (!error && (rename(partial, path) != 0 || fsync(folder) != 0))
        error = errno;
    if (error)
        unlink(partial);
    flock(folder, LOCK_UN);
    free(partial);
    return error;
}

void checkpoint_remove(const char *path)
{
    char *partial = partial_name(path);
    unlink(partial);
    unlink(path);
    free(partial);
}
