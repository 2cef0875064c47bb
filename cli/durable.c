#include "durable.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int sync_descriptor(int descriptor)
{
    // EINVAL comes from a file system that has nothing to sync.
    return fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

int sync_path(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES ? 0 : errno; // a drop box may be written but not opened
    int cause = sync_descriptor(descriptor);
    close(descriptor);
    return cause;
}

int sync_name(const char *path)
{
    char copy[PATH_MAX];
    return snprintf(copy, sizeof copy, "%s", path) < PATH_MAX ? sync_path(dirname(copy)) : ENAMETOOLONG;
}
