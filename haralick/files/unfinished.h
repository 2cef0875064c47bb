// The staging folder of a job that is checkpointed. It outlasts the program, and a note in it says what job it is for.
#pragma once

#include "destination.h"
#include "plan.h"

#define UNFINISHED_NAME "cap-haralick.unfinished"

struct unfinished {
    uint64_t fingerprint; // of the settings and the voxels
    uint64_t id;
    int parts;
    int64_t block[AXES], chunk[AXES];
};

// Makes the folder if need be, and keeps other runs out of it until the program ends.
bool claim_unfinished(const char *folder, struct problem *problem);

uint64_t job_fingerprint(const struct plan *plan, const struct volume_info *map, uint64_t checksum);

// Whether there is a note, and all the files that it was written for are still there.
bool read_unfinished(const char *folder, struct unfinished *note);
bool write_unfinished(const char *folder, const struct unfinished *note, struct problem *problem);

// Without a note, no later run relies on the files.
bool forget_unfinished(const char *folder, struct problem *problem);
