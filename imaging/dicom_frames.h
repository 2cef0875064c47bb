// The steps from DICOM files to a volume: list their frames, choose a series, and put its frames in order.
#pragma once

#include "vector.h"
#include "volume_internal.h"

// What the frames of one volume have in common.
struct pixel_form {
    int columns, rows, channels;
    enum voxel_type type; // of a sample
    bool inverted;
};

// A series, or where its images differ in size, direction, type or echo, the part of it that is alike.
struct series {
    char uid[68], description[68], kind[100];
    int number, frames;
    double echo;
    struct pixel_form form;
    bool oriented;
    struct vector across, down;  // from one voxel to the next, in millimetres
    double thickness, time_step; // 0 if unknown
    bool has_spacing;
    const char *refusal; // why it cannot be read, or NULL
};

// The first of these in which two frames of one place differ puts them in order of time.
enum { BY_TEMPORAL_POSITION, BY_CLOCK, BY_TRIGGER, BY_ACQUISITION, BY_INSTANCE, BY_FRAME, TIME_KEYS };

struct frame {
    char *path, instance[68];
    int nth, series;
    bool placed;
    struct vector position;
    double depth; // along the series' normal
    double when[TIME_KEYS];
    double slope, intercept;
    int bits, high_bit;
    double padding[2]; // the least and greatest stored value that is padding; empty if there is none
};

// Positions are in DICOM's world, which runs to the subject's left, back and top.
struct frames {
    struct frame *each;
    struct series *series;
    int count, series_count;
};

// A file, or a folder with its subfolders. Problems name the file.
bool list_frames(const char *path, struct frames *frames, struct problem *problem);
void free_frames(struct frames *frames);

// Leaves only the frames of the series that `choice` names, which may be empty if there is only one.
const struct series *choose_series(struct frames *frames, const char *choice, struct problem *problem);

// Sorts the frames, z fastest, and sets the size and geometry.
bool arrange_frames(struct frames *frames, const struct series *series, bool stack, struct volume_info *info,
                    struct problem *problem);
