// A TIFF file whose errors libtiff keeps for us instead of printing them.
#pragma once

#include "problem.h"

#include <limits.h>
#include <tiffio.h>

struct tiff_file {
    TIFF *tiff;
    struct problem error; // the first, or empty
    char path[PATH_MAX];
};

bool tiff_file_open(struct tiff_file *file, const char *path, struct problem *problem);

// Names the file and libtiff's error, and returns false.
bool tiff_damaged(const struct tiff_file *file, struct problem *problem);
