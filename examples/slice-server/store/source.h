// Where an import gets its voxels: a volume file, or the built-in phantom.
#pragma once

#include "manifest.h"
#include "volume.h"

struct source {
    int size[3], times;
    enum sample_type type;
    struct meaning meaning; // all but what the import's census finds

    // Sections are asked for once each, in order.
    bool (*read_section)(struct source *source, int z, int time, void *voxels, struct problem *problem);
    void (*close)(struct source *source);
};

// What the command line says about a volume file.
struct source_options {
    struct volume_options input;
    bool one_time; // of a 4D series, take only the volume `time`
    int time;
    double spacing[3]; // in mm; zeros keep the file's
    const char *axes;  // where x, y and z point, as in "LPI"; NULL keeps the file's
};

bool source_check_axes(const char *axes, struct problem *problem);
struct source *source_open(const char *path, const struct source_options *options, struct problem *problem);

// A head in colour.
struct source *source_phantom(void);
