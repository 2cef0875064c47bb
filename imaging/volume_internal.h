// What the files that read volumes share. Each kind of input presents its voxels as one run of bytes, x fastest:
// a `source`. volume_read.c cuts boxes out of that run.
#pragma once

#include "vector.h"
#include "volume.h"

#include <limits.h>
#include <pthread.h>
#include <sys/param.h>

// Limits that keep every product of sizes within 64 bits.
#define MOST_AXIS_VOXELS INT32_MAX
#define MOST_VOXELS ((int64_t)1 << 50)

// Of what can only be decoded at once: a frame, a strip, a turned picture.
#define MOST_BLOCK_BYTES ((int64_t)1 << 30)

// NIfTI's codes.
enum { UNITS_METRES = 1, UNITS_MM = 2, UNITS_MICROMETRES = 3, UNITS_SECONDS = 8 };

extern const char *const voxel_type_names[];

// The smallest that has so many bits.
enum voxel_type integer_type(int bits, bool is_signed);

// From the three axes' steps and the origin, in millimetres to the left, back and top, unless they span no volume.
void geometry_from_lps(struct volume_geometry *geometry, const struct vector columns[4]);

// 0 for what is no unit of length.
double millimetres_in(const char *unit);

struct source {
    bool (*read)(struct source *source, int64_t offset, size_t count, void *bytes, struct problem *problem);
    void (*close)(struct source *source);
    bool sequential; // one reader at a time, and slow backwards
};

// How a source's voxels differ from those that volume_read gives.
struct encoding {
    bool swapped;
    enum { AS_GIVEN, FROM_RGBA, FROM_LONG_DOUBLE } conversion;
};

struct volume {
    struct volume_info info;
    struct volume_options options;
    bool is_mask;
    struct encoding encoding;
    struct source *source;
    pthread_mutex_t turn;  // for a sequential source
    char path[PATH_MAX];   // absolute
    const char *temporary; // `path`, if we made it
    struct volume_box held_box;
    uint8_t *held;
};

struct volume *volume_open_as(const char *path, const struct volume_options *options, bool is_mask,
                              struct problem *problem);

int64_t volume_voxel_count(const struct volume_info *info);
size_t stored_voxel_bytes(const struct volume *volume);

// Sets the size, with no scaling and a geometry of unit voxels. Refuses sizes past the limits.
bool volume_set_size(struct volume_info *info, const int64_t size[4], struct problem *problem);

// Sets the type of a volume whose pixels have three samples of that type, and converts such pixels.
bool choose_colour_type(enum voxel_type sample, struct volume *volume, struct problem *problem);
void colours_to_voxels(enum voxel_type sample, const void *pixels, size_t count, enum voxel_type type, void *voxels);

// `count` bytes from `start` in a file, which may be gzipped if it is named so or `may_be_gzip`.
// With `exact`, nothing may follow them. With `deflated`, they are in a zlib or gzip stream that begins in the file.
struct file_span {
    int64_t start, count;
    bool exact, may_be_gzip, deflated;
    int64_t deflated_from;
};
struct source *file_source(const char *path, struct file_span span, struct problem *problem);

// A source whose voxels come in blocks of equal size, such as planes, of which it holds the latest.
struct block_source {
    struct source source;
    bool (*load)(struct block_source *blocks, int64_t index, struct problem *problem); // fills `bytes`
    void (*release)(struct block_source *blocks);                                      // what its owner added
    size_t block_bytes;
    int64_t held; // or -1
    uint8_t *bytes;
};

// Gives the volume a zeroed structure of `size` bytes that begins with a block_source. Its owner sets `load`, `release`
// and `block_bytes`.
void *block_source_new(struct volume *volume, size_t size, struct problem *problem);

// Gives the volume, whose info is set, a source in memory, and returns that for the caller to fill.
void *memory_source_new(struct volume *volume, struct problem *problem);

// By a file's first bytes, or for what has no signature, its name. INPUT_OTHER may be NIfTI.
enum input_format { INPUT_OTHER, INPUT_PICTURE, INPUT_TIFF, INPUT_DICOM, INPUT_NRRD, INPUT_METAIMAGE };
enum input_format format_of(const char *path);

// Each sets the volume's info, encoding and source.
bool open_nifti(struct volume *volume, const char *path, struct problem *problem);
bool open_nrrd(struct volume *volume, const char *path, struct problem *problem);
bool open_metaimage(struct volume *volume, const char *path, struct problem *problem);
bool open_raw(struct volume *volume, const char *path, const char *description, struct problem *problem);
bool open_sections(struct volume *volume, const char *path, struct problem *problem); // a picture, or a folder
bool open_dicom(struct volume *volume, const char *path, struct problem *problem);    // a file, or a folder

bool is_section_name(const char *name);
bool ends_with(const char *text, const char *ending); // in any letter case

// The bytes that precede the voxels in a .nii file. Returns how many. `exact` asks for NIfTI-2, which keeps doubles.
enum { MOST_NIFTI_HEADER_BYTES = 544 };
size_t nifti_header_bytes(const int64_t size[4]);
size_t make_nifti_header(const struct volume_info *info, const char *description, bool exact,
                         uint8_t header[MOST_NIFTI_HEADER_BYTES]);

// All of the bytes, at a position. A problem gives the cause alone.
bool write_at(int descriptor, const void *bytes, size_t count, int64_t offset, struct problem *problem);
