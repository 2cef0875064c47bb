// Learns what a volume's values are like from samples of its extents: their range, a window that shows the subject,
// and whether they are labels.
#pragma once

#include "manifest.h"

// Of some extents. It starts as `empty_tally`.
struct tally {
    float least, greatest; // of all finite voxels
    int64_t marked;        // samples that are not 0
    int64_t flat;          // those of them that equal their three next neighbours
    bool has_non_label;    // a sample is not a whole number
};
extern const struct tally empty_tally;

enum { MOST_SAMPLES = EXTENT_VOXELS };

// Adds an extent of level 0 to a tally, and returns the number of finite samples that it wrote.
int tally_extent(struct tally *tally, const struct layout *layout, struct extent extent, const void *voxels,
                 float samples[MOST_SAMPLES]);

struct census;

// NULL if memory is short. Freed by free().
struct census *census_create(void);
void census_add(struct census *census, const struct tally *tally, const float *samples, size_t count);

// Both go by the meaning's scale. The second sets `contrast` and `like_labels`, and needs the range.
void census_find_range(const struct census *census, struct meaning *meaning);
void census_judge(const struct census *census, enum sample_type type, struct meaning *meaning);
