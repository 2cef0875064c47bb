// Fuzzes the reader of storage indexes.
#include "file_io.h"
#include "files/storage.h"
#include "temporary.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *folder;
    struct problem problem;
    char path[PATH_MAX];
    if (!(folder = folder ? folder : temporary_folder(NULL, &problem)) ||
        !format_path(path, &problem, "%s/" INDEX_NAME, folder))
        abort();
    FILE *file = fopen(path, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    storage_close(storage_open(folder, &problem));
    return 0;
}
