// A DICOM series as a volume, decoded a frame at a time. Its indices are the files' own: column, row and slice.
#include "dicom_file.h"
#include "dicom_frames.h"

#include <stdlib.h>
#include <string.h>

struct dicom_source {
    struct block_source blocks;
    struct frames frames;
    struct pixel_form form;
    enum voxel_type type;  // of the voxels
    bool padded, rescaled; // padding becomes NaN; each frame's own scale is applied
    struct dicom_file *file;
    const char *path; // of that file
    uint8_t *samples;
};

// The other bits may hold an overlay, or anything.
#define KEEP_STORED_BITS(type)                                                                 \
    for (size_t i = 0; i < count; i++)                                                         \
        ((type *)samples)[i] = (type)(((((type *)samples)[i] >> shift & mask) ^ sign) - sign); \
    break

static void keep_stored_bits(const struct frame *frame, enum voxel_type type, void *samples, size_t count)
{
    if (type >= VOXEL_FLOAT32 || frame->bits == 8 * (int)voxel_bytes(type))
        return;
    int shift = frame->high_bit + 1 - frame->bits;
    uint32_t mask = (1U << frame->bits) - 1;
    uint32_t sign = type == VOXEL_INT8 || type == VOXEL_INT16 || type == VOXEL_INT32 ? 1U << (frame->bits - 1) : 0;
    switch (voxel_bytes(type)) {
    case 1:
        KEEP_STORED_BITS(uint8_t);
    case 2:
        KEEP_STORED_BITS(uint16_t);
    default:
        KEEP_STORED_BITS(uint32_t);
    }
}

static void make_floats(const struct dicom_source *dicom, const struct frame *frame, size_t count, void *voxels)
{
    double *values = (double *)dicom->samples;
    voxels_to_values(&(struct volume_info){.type = dicom->form.type, .slope = 1}, dicom->samples, count, values);
    for (size_t i = 0; i < count; i++) {
        double value = dicom->rescaled ? values[i] * frame->slope + frame->intercept : values[i];
        if (dicom->padded && values[i] >= frame->padding[0] && values[i] <= frame->padding[1])
            value = NAN;
        if (dicom->type == VOXEL_FLOAT32)
            ((float *)voxels)[i] = (float)value;
        else
            ((double *)voxels)[i] = value;
    }
}

static bool load_frame(struct block_source *blocks, int64_t index, struct problem *problem)
{
    struct dicom_source *dicom = (struct dicom_source *)blocks;
    const struct frame *frame = &dicom->frames.each[index];
    const struct pixel_form *form = &dicom->form;
    if (!dicom->file || strcmp(dicom->path, frame->path) != 0) {
        dicom_close(dicom->file);
        dicom->file = dicom_open(dicom->path = frame->path, problem);
    }
    size_t count = (size_t)form->columns * form->rows;
    uint8_t *samples = dicom->samples ? dicom->samples : blocks->bytes;
    if (!dicom->file ||
        !dicom_read_frame(dicom->file, frame->nth, samples, count * form->channels, voxel_bytes(form->type), problem))
        return problem_set(problem, "%s: %s", frame->path, problem->text);
    if (form->channels == 3) {
        colours_to_voxels(form->type, samples, count, dicom->type, blocks->bytes);
        return true;
    }
    keep_stored_bits(frame, form->type, samples, count);
    if (dicom->samples)
        make_floats(dicom, frame, count, blocks->bytes);
    return true;
}

static void release(struct block_source *blocks)
{
    struct dicom_source *dicom = (struct dicom_source *)blocks;
    dicom_close(dicom->file);
    free_frames(&dicom->frames);
    free(dicom->samples);
}

static void choose_grey_type(struct dicom_source *dicom, struct volume *volume)
{
    const struct frame *first = dicom->frames.each;
    bool measured = !volume->options.for_display && !volume->is_mask;
    for (const struct frame *frame = first; frame < first + dicom->frames.count; frame++) {
        dicom->padded |= measured && frame->padding[0] <= frame->padding[1];
        dicom->rescaled |= frame->slope != first->slope || frame->intercept != first->intercept;
    }
    volume->info.type = dicom->form.type;
    if (dicom->padded || dicom->rescaled)
        volume->info.type = dicom->rescaled || voxel_bytes(dicom->form.type) > 2 ? VOXEL_FLOAT64 : VOXEL_FLOAT32;
    volume->info.slope = dicom->rescaled ? 1 : first->slope;
    volume->info.intercept = dicom->rescaled ? 0 : first->intercept;
    volume->info.inverted = dicom->form.inverted;
}

bool open_dicom(struct volume *volume, const char *path, struct problem *problem)
{
    struct dicom_source *dicom = block_source_new(volume, sizeof *dicom, problem);
    if (!dicom)
        return false;
    dicom->blocks.load = load_frame;
    dicom->blocks.release = release;
    if (!list_frames(path, &dicom->frames, problem))
        return false;
    const struct series *series = choose_series(&dicom->frames, volume->options.series, problem);
    if (!series || !arrange_frames(&dicom->frames, series, volume->options.stack, &volume->info, problem) ||
        (series->form.channels == 3 && !choose_colour_type(series->form.type, volume, problem)))
        return problem_set(problem, "%s: %s", path, problem->text);
    dicom->form = series->form;
    if (series->form.channels == 1)
        choose_grey_type(dicom, volume);
    dicom->type = volume->info.type;
    size_t count = (size_t)series->form.columns * series->form.rows;
    dicom->blocks.block_bytes = count * voxel_bytes(dicom->type);
    bool direct = series->form.channels == 1 && !dicom->padded && !dicom->rescaled;
    return direct || (dicom->samples = malloc(count * MAX(sizeof(double), 3 * voxel_bytes(series->form.type)))) ||
           problem_set(problem, "out of memory");
}
