// Reads images of two to four dimensions, box by box, with their voxels as they are stored. docs/inputs.md has the
// formats: NIfTI, Analyze, DICOM, NRRD, MetaImage, TIFF, PNG, JPEG, folders of sections and raw voxels.
#pragma once

#include "problem.h"

#include <stddef.h>
#include <stdint.h>

enum voxel_type {
    VOXEL_UINT8,
    VOXEL_INT8,
    VOXEL_UINT16,
    VOXEL_INT16,
    VOXEL_UINT32,
    VOXEL_INT32,
    VOXEL_UINT64,
    VOXEL_INT64,
    VOXEL_FLOAT32,
    VOXEL_FLOAT64,
    VOXEL_RGB, // three bytes
};

// Where the voxels are. NIfTI's world runs to the subject's right, front and top.
struct volume_geometry {
    double spacing[4];     // positive; 1 where the file does not say
    double to_world[3][4]; // from (x, y, z, 1): the sform, else the qform, else the spacing alone
    int space;             // NIfTI's code for that world; 0 if the file gives no orientation
    int units;             // NIfTI's xyzt_units
    double start_time;
};

// Plain data, so it can travel in a token.
struct volume_info {
    int64_t size[4];         // x, y, z, t; 1 on axes that the file does not have
    int dimensions;          // 2 to 4: up to the last axis that is longer than 1
    enum voxel_type type;    // of what volume_read gives; RGBA gives RGB, and 128-bit floats give FLOAT64
    double slope, intercept; // value = voxel * slope + intercept; 1 and 0 where the file has none
    bool inverted;           // the least value is meant to be shown as white
    struct volume_geometry geometry;
};

// In memory, a box's voxels follow each other without gaps, x fastest.
struct volume_box {
    int64_t start[4], size[4];
};

size_t voxel_bytes(enum voxel_type type);
const char *voxel_type_name(enum voxel_type type); // "uint8", "float32", "rgb"

// Converts voxels as volume_read gives them into scaled values; RGB gives its luma (0.299, 0.587, 0.114).
void voxels_to_values(const struct volume_info *info, const void *voxels, size_t count, double *values);

// Moves the origin to voxel `index` of the old grid, which may be fractional.
void geometry_move_origin(struct volume_geometry *geometry, const double index[4]);

// How many millimetres the geometry's unit is; 1 if it has none.
double geometry_millimetres(const struct volume_geometry *geometry);

// What settles an input that could be read in several ways. Plain data; all zeros are the defaults.
struct volume_options {
    char raw[80];     // as for volume_open, or empty
    char series[160]; // which DICOM series of a folder: its number, UID or description
    bool stack;       // stack sections in order, though their names or positions say that they are no neighbours
    enum deep_colour { DEEP_COLOUR_UNSAID, DEEP_COLOUR_LUMA, DEEP_COLOUR_8_BIT } deep_colour; // for 16-bit colour
    // To measure, voxels that the file declares as padding are NaN (so the type is a float's, though the values are
    // whole), and 16-bit colour gives its luma. For display, padding keeps its value, and `deep_colour` must be said.
    bool for_display;
};

struct volume;

struct volume *volume_open_with(const char *path, const struct volume_options *options, struct problem *problem);

// A mask as a volume on the image's grid, with the mask's own values, and 0 where a cropped mask does not reach. Its
// size along t is 1 or the image's. Of the options, only `stack` counts; they may be NULL.
struct volume *volume_open_mask(const char *path, const struct volume_options *options, const struct volume_info *image,
                                struct problem *problem);

// `raw` is NULL, or "TYPE:X,Y[,Z[,T]]" for a file with no header. TYPE is a type's name, which is little-endian
// unless it ends in "be". An uncompressed file of the wrong length is refused here, a gzipped one when it is read.
struct volume *volume_open(const char *path, const char *raw, struct problem *problem);
void volume_close(struct volume *volume);
const struct volume_info *volume_info(const struct volume *volume);

// Checks such a description alone, for a command line.
bool volume_check_raw(const char *raw, struct problem *problem);

// Any box, from any thread: as unscaled voxels in this machine's byte order, or as scaled values.
bool volume_read(struct volume *volume, const struct volume_box *box, void *voxels, struct problem *problem);
bool volume_read_values(struct volume *volume, const struct volume_box *box, double *values, struct problem *problem);

// Reads a box once, and serves later reads within it from memory. No other thread may be reading.
bool volume_hold(struct volume *volume, const struct volume_box *box, struct problem *problem);

// Where voxels must be decoded, readers take turns, and going back may mean decoding again from the start. This makes
// such a volume quick to read in any order, by copying it into a temporary NIfTI file in `folder` (NULL for $TMPDIR),
// which volume_close removes. It does nothing to other volumes. No other thread may be reading.
bool volume_unpack(struct volume *volume, const char *folder, struct problem *problem);

// After volume_unpack: what another process gives volume_open to read the same voxels, an aligned mask's too, for as
// long as this volume is open. `*raw` may become NULL.
const char *volume_source(const struct volume *volume, const char **raw);
