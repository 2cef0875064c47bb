// Feeds files to the volume reader, in any of its formats.
#include "volume.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIDE = 12 };

static void read_corner(struct volume *volume)
{
    static double values[SIDE * SIDE * SIDE * SIDE];
    struct problem problem;
    struct volume_box box = {0};
    for (int axis = 0; axis < 4; axis++) {
        int64_t length = volume_info(volume)->size[axis];
        box.size[axis] = length < SIDE ? length : SIDE;
    }
    volume_read_values(volume, &box, values, &problem);
}

// Teem loses an array of its own when it refuses a header.
const char *__lsan_default_suppressions(void)
{
    return "leak:airArrayNew\nleak:airArrayLenSet\n";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("input", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct problem problem;
    struct volume *volume = volume_open(path, NULL, &problem);
    if (volume)
        read_corner(volume);
    volume_close(volume);
    close(file);
    return 0;
}
