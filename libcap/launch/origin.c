#include "launch/origin.h"

#include "map/layout.h"
#include "support.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char running_image[] = "/proc/self/exe";

struct origin origin;

static char **copy_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    // setenv replaces the pointers but never frees the strings.
    char **copy = allocate_zeroed(count + 1, sizeof *copy);
    return count ? memcpy(copy, environ, count * sizeof *copy) : copy;
}

void origin_note(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink(running_image, path, sizeof path);
    origin.executable = length > 0 ? format_text("%.*s", (int)length, path) : program_invocation_name;
    origin.directory = getcwd(NULL, 0);
    origin.environment = copy_environment();
}

const char *origin_own_image(void)
{
    struct stat running, named;
    if (stat(running_image, &running) != 0)
        return origin.executable;
    bool same =
        stat(origin.executable, &named) == 0 && named.st_dev == running.st_dev && named.st_ino == running.st_ino;
    return same ? origin.executable : running_image;
}

// FNV-1a
static uint64_t digest(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static uint64_t find_build_id(const char *notes, size_t size, size_t alignment)
{
    for (size_t position = 0; position + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + position);
        size_t description = round_up(position + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU")
            return digest(notes + description, note->n_descsz);
        position = round_up(description + note->n_descsz, alignment);
    }
    return 0;
}

static int search_executable(struct dl_phdr_info *object, size_t size, void *result)
{
    uint64_t *build = result;
    (void)size;
    for (int i = 0; i < object->dlpi_phnum && !*build; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        const char *address = (const char *)(object->dlpi_addr + header->p_vaddr);
        if (header->p_type == PT_NOTE)
            *build = find_build_id(address, header->p_memsz, MAX(header->p_align, 4));
    }
    return 1; // the executable comes first
}

uint64_t origin_build(void)
{
    uint64_t build = 0;
    dl_iterate_phdr(search_executable, &build);
    return build;
}

const char *executable_of(int process)
{
    return layout.processes[process].executable ? layout.processes[process].executable : origin.executable;
}

char *take_variable(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        return NULL;
    char *copy = format_text("%s", value);
    unsetenv(name);
    return copy;
}
