// What every filter knows of the job. Plain data, which the user's process sets between calls.
//
// A checkpoint serves only a call whose job has the same bytes. So the structures in it have no padding, and the plan
// comes without what depends on the number of threads.
#pragma once

#include "files/destination.h"
#include "files/reader.h"

struct job {
    struct plan plan;
    struct source image, mask; // storage folders take the place of the first
    struct destination destination;
    struct volume_options input; // these two for a study, whose workers open their own files
    struct label label;
};
