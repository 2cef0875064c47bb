#include "process/origin.h"

#include "base/support.h"
#include "map/layout.h"

#include <errno.h>
#include <limits.h>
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
