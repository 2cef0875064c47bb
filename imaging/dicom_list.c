// Reads the headers of DICOM files, and lists their frames by series.
#include "dicom_file.h"
#include "dicom_frames.h"
#include "file_io.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A long perfusion study has some 20,000 frames, and a patient's folder some hundred series.
enum { MOST_FRAMES = 1 << 20, MOST_SERIES = 4096 };

enum tag {
    IMAGE_TYPE = 0x00080008,
    INSTANCE_UID = 0x00080018,
    ACQUISITION_DATE = 0x00080022,
    ACQUISITION_TIME = 0x00080032,
    MODALITY = 0x00080060,
    SERIES_DESCRIPTION = 0x0008103e,
    FRAME_TYPE = 0x00089007,
    SLICE_THICKNESS = 0x00180050,
    ECHO_TIME = 0x00180081,
    SPACING_BETWEEN_SLICES = 0x00180088,
    TRIGGER_TIME = 0x00181060,
    FRAME_TIME = 0x00181063,
    FRAME_TIME_VECTOR = 0x00181065,
    IMAGER_PIXEL_SPACING = 0x00181164,
    FRAME_DATE_TIME = 0x00189074,
    EFFECTIVE_ECHO_TIME = 0x00189082,
    SERIES_UID = 0x0020000e,
    SERIES_NUMBER = 0x00200011,
    ACQUISITION_NUMBER = 0x00200012,
    INSTANCE_NUMBER = 0x00200013,
    POSITION = 0x00200032,
    ORIENTATION = 0x00200037,
    TEMPORAL_POSITION = 0x00200100,
    TEMPORAL_POSITION_INDEX = 0x00209128,
    SAMPLES_PER_PIXEL = 0x00280002,
    PHOTOMETRIC = 0x00280004,
    NUMBER_OF_FRAMES = 0x00280008,
    ROWS = 0x00280010,
    COLUMNS = 0x00280011,
    PIXEL_SPACING = 0x00280030,
    BITS_ALLOCATED = 0x00280100,
    BITS_STORED = 0x00280101,
    HIGH_BIT = 0x00280102,
    PIXEL_REPRESENTATION = 0x00280103,
    PADDING_VALUE = 0x00280120,
    PADDING_LIMIT = 0x00280121,
    RESCALE_INTERCEPT = 0x00281052,
    RESCALE_SLOPE = 0x00281053,
    RED_PALETTE = 0x00281101,
    MODALITY_LUT = 0x00283000,
    GRID_FRAME_OFFSETS = 0x3004000c,
    DOSE_SCALING = 0x3004000e,
    PER_FRAME_GROUPS = 0x52009230,
    FLOAT_PIXELS = 0x7fe00008,
    DOUBLE_PIXELS = 0x7fe00009,
    PIXELS = 0x7fe00010,
};

struct header {
    struct dicom_file *file;
    int frame;
};

static double number(struct header header, enum tag tag, double otherwise)
{
    return dicom_number(header.file, header.frame, tag, 0, otherwise);
}

static int whole(struct header header, enum tag tag, int otherwise)
{
    return (int)fmax(INT_MIN, fmin(INT_MAX, number(header, tag, otherwise)));
}

static bool has(struct header header, enum tag tag)
{
    return dicom_has(header.file, header.frame, tag);
}

static bool says(struct header header, enum tag tag, const char *word)
{
    char text[200];
    dicom_text(header.file, header.frame, tag, text, sizeof text);
    return strstr(text, word);
}

// Texts go into messages, where a control character could drive the terminal.
static void printable(struct header header, enum tag tag, char *text, size_t room)
{
    dicom_text(header.file, header.frame, tag, text, room);
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            *text = ' ';
}

static struct vector triple(struct header header, enum tag tag, int first)
{
    double values[3];
    for (int k = 0; k < 3; k++)
        values[k] = dicom_number(header.file, header.frame, tag, first + k, NAN);
    return (struct vector){values[0], values[1], values[2]};
}

static const char *read_form(struct header header, struct pixel_form *form)
{
    int bits = whole(header, BITS_ALLOCATED, 0), samples = whole(header, SAMPLES_PER_PIXEL, 1);
    bool palette = says(header, PHOTOMETRIC, "PALETTE"), is_signed = whole(header, PIXEL_REPRESENTATION, 0) == 1;
    form->columns = whole(header, COLUMNS, 0);
    form->rows = whole(header, ROWS, 0);
    form->channels = palette ? 3 : samples;
    form->inverted = says(header, PHOTOMETRIC, "MONOCHROME1");
    if (palette)
        bits = dicom_number(header.file, 0, RED_PALETTE, 2, 8) > 8 ? 16 : 8;
    form->type = has(header, FLOAT_PIXELS)    ? VOXEL_FLOAT32
                 : has(header, DOUBLE_PIXELS) ? VOXEL_FLOAT64
                                              : integer_type(bits, is_signed && form->channels == 1);
    if (bits != 8 * (int)voxel_bytes(form->type) || form->type == VOXEL_UINT64 || form->type == VOXEL_INT64)
        return "only samples of 8, 16 or 32 bits and floats are read";
    if (form->channels != 1 && form->channels != 3)
        return "its pixels are neither grey nor of three colours";
    if ((double)form->columns * form->rows * form->channels * bits / 8 > (double)MOST_BLOCK_BYTES)
        return "a frame may hold at most 1 GiB";
    if (says(header, IMAGE_TYPE, "MOSAIC"))
        return "it is a Siemens mosaic, with many slices in each picture: convert it to NIfTI with dcm2niix";
    return has(header, MODALITY_LUT) ? "its values need a modality lookup table, which is not read" : NULL;
}

static void read_series(struct header header, struct series *series)
{
    memset(series, 0, sizeof *series);
    printable(header, SERIES_UID, series->uid, sizeof series->uid);
    printable(header, SERIES_DESCRIPTION, series->description, sizeof series->description);
    printable(header, has(header, FRAME_TYPE) ? FRAME_TYPE : IMAGE_TYPE, series->kind, sizeof series->kind);
    series->number = whole(header, SERIES_NUMBER, 0);
    series->echo = number(header, EFFECTIVE_ECHO_TIME, number(header, ECHO_TIME, 0));
    series->refusal = read_form(header, &series->form);

    struct vector across = triple(header, ORIENTATION, 0), down = triple(header, ORIENTATION, 3);
    series->oriented = fabs(length(cross(across, down)) - 1) < 0.01;
    enum tag spacing = number(header, PIXEL_SPACING, 0) > 0 ? PIXEL_SPACING : IMAGER_PIXEL_SPACING;
    double height = number(header, spacing, 0), width = dicom_number(header.file, header.frame, spacing, 1, height);
    series->has_spacing = height > 0 && width > 0;
    series->across = scaled(series->oriented ? across : (struct vector){1, 0, 0}, series->has_spacing ? width : 1);
    series->down = scaled(series->oriented ? down : (struct vector){0, 1, 0}, series->has_spacing ? height : 1);
    series->thickness = fabs(number(header, SPACING_BETWEEN_SLICES, number(header, SLICE_THICKNESS, 0)));
    series->time_step = number(header, FRAME_TIME, dicom_number(header.file, 0, FRAME_TIME_VECTOR, 1, 0)) / 1000;
}

static bool is_alike(const struct series *a, const struct series *b)
{
    const struct pixel_form *f = &a->form, *g = &b->form;
    return strcmp(a->uid, b->uid) == 0 && a->number == b->number && strcmp(a->kind, b->kind) == 0 &&
           fabs(a->echo - b->echo) < 0.1 && f->columns == g->columns && f->rows == g->rows &&
           f->channels == g->channels && f->type == g->type && f->inverted == g->inverted &&
           a->oriented == b->oriented && a->refusal == b->refusal &&
           length(minus(a->across, b->across)) < 1e-3 * length(a->across) &&
           length(minus(a->down, b->down)) < 1e-3 * length(a->down);
}

// Room for one more, where the room is always the next power of two.
static bool grow(void *list, int count, size_t element_bytes)
{
    void *larger = count & (count - 1) ? *(void **)list : realloc(*(void **)list, MAX(2 * count, 1) * element_bytes);
    return larger && (*(void **)list = larger);
}

static int find_series(struct frames *frames, const struct series *series, struct problem *problem)
{
    for (int k = frames->series_count; k-- > 0;)
        if (is_alike(&frames->series[k], series))
            return k;
    if (frames->series_count == MOST_SERIES || !grow(&frames->series, frames->series_count, sizeof *series)) {
        problem_set(problem, "there are more than %d series", frames->series_count);
        return -1;
    }
    frames->series[frames->series_count] = *series;
    return frames->series_count++;
}

// In seconds, from YYYYMMDD and HHMMSS.
static double clock_time(struct header header)
{
    double both = number(header, FRAME_DATE_TIME, 0);
    double date = both ? floor(both / 1e6) : number(header, ACQUISITION_DATE, 0);
    double time = both ? both - date * 1e6 : number(header, ACQUISITION_TIME, 0);
    return date * 86400 + floor(time / 1e4) * 3600 + fmod(floor(time / 100), 100) * 60 + fmod(time, 100);
}

static void read_place(struct header header, const struct series *series, struct frame *frame)
{
    struct vector normal = unit(cross(series->across, series->down));
    frame->position = triple(header, POSITION, 0);
    frame->placed = series->oriented && isfinite(length(frame->position));
    // Frames without functional groups have only the first one's position.
    if (!has(header, PER_FRAME_GROUPS) && series->time_step <= 0) {
        double step = series->thickness > 0 ? series->thickness : 1;
        double offset = dicom_number(header.file, 0, GRID_FRAME_OFFSETS, header.frame, header.frame * step) -
                        number(header, GRID_FRAME_OFFSETS, 0);
        frame->position = minus(frame->position, scaled(normal, -offset));
    }
    frame->depth = frame->placed ? dot(frame->position, normal) : 0;
    frame->when[BY_TEMPORAL_POSITION] = number(header, TEMPORAL_POSITION_INDEX, number(header, TEMPORAL_POSITION, 0));
    frame->when[BY_CLOCK] = clock_time(header);
    frame->when[BY_TRIGGER] = number(header, TRIGGER_TIME, 0) / 1000;
    frame->when[BY_ACQUISITION] = number(header, ACQUISITION_NUMBER, 0);
    frame->when[BY_INSTANCE] = number(header, INSTANCE_NUMBER, 0);
    frame->when[BY_FRAME] = header.frame;
}

// Writers give the padding as signed or unsigned, whatever the samples are.
static double as_sample(double value, enum voxel_type type)
{
    if (type == VOXEL_INT16 && value > INT16_MAX)
        return value - 65536;
    return type == VOXEL_UINT16 && value < 0 ? value + 65536 : value;
}

static void read_values(struct header header, enum voxel_type type, struct frame *frame)
{
    int allocated = 8 * (int)voxel_bytes(type);
    frame->bits = MIN(MAX(whole(header, BITS_STORED, allocated), 1), allocated);
    frame->high_bit = MIN(MAX(whole(header, HIGH_BIT, 0), frame->bits - 1), allocated - 1);
    frame->slope = number(header, RESCALE_SLOPE, number(header, DOSE_SCALING, 1));
    frame->slope = frame->slope ? frame->slope : 1;
    frame->intercept = number(header, RESCALE_INTERCEPT, 0);
    double value = as_sample(number(header, PADDING_VALUE, NAN), type);
    double limit = as_sample(number(header, PADDING_LIMIT, value), type);
    frame->padding[0] = isnan(value) ? INFINITY : fmin(value, limit);
    frame->padding[1] = isnan(value) ? -INFINITY : fmax(value, limit);
}

static bool add_frame(struct frames *frames, struct header header, const char *path, struct problem *problem)
{
    struct series series;
    read_series(header, &series);
    struct frame frame = {.nth = header.frame, .series = find_series(frames, &series, problem)};
    if (frame.series < 0)
        return false;
    read_place(header, &frames->series[frame.series], &frame);
    read_values(header, series.form.type, &frame);
    printable(header, INSTANCE_UID, frame.instance, sizeof frame.instance);
    if (!grow(&frames->each, frames->count, sizeof frame) || !(frame.path = strdup(path)))
        return out_of_memory(problem);
    frames->series[frame.series].frames++;
    frames->each[frames->count++] = frame;
    return true;
}

// NULL for an image.
static const char *why_no_image(struct header header)
{
    if (says(header, MODALITY, "RTSTRUCT"))
        return "this is an RTSTRUCT, which holds contours and no voxels: convert it to NIfTI or NRRD, for instance "
               "with "
               "`plastimatch convert --input FILE --referenced-ct SERIES --output-prefix masks`";
    if (says(header, MODALITY, "SEG"))
        return "this is a DICOM SEG: convert it to NIfTI or NRRD, for instance with dcmqi's "
               "`segimage2itkimage --inputDICOM FILE --outputDirectory masks`";
    return has(header, ROWS) && has(header, COLUMNS) && has(header, BITS_ALLOCATED) ? NULL
                                                                                    : "this DICOM file holds no image";
}

// A file that is cut between two elements reads well, and only its class tells that pixels are due.
static bool ends_early(struct header header)
{
    return dicom_is_of_image_class(header.file) && !has(header, PIXELS) && !has(header, FLOAT_PIXELS) &&
           !has(header, DOUBLE_PIXELS);
}

// Of the files that are no images, `other` describes the most telling.
static bool add_file(struct frames *frames, const char *path, struct problem *other, struct problem *problem)
{
    struct header header = {dicom_open(path, problem), 0};
    if (!header.file)
        return problem_set(problem, "%s: %s", path, problem->text);
    const char *reason = why_no_image(header);
    if (reason && !strstr(other->text, "convert"))
        problem_set(other, "%s: %s", path, reason);
    int count = reason ? 0 : MAX(whole(header, NUMBER_OF_FRAMES, 1), 1);
    bool added = count <= MOST_FRAMES - frames->count || problem_set(problem, "there are over %d frames", MOST_FRAMES);
    if (ends_early(header))
        added = problem_set(problem, "damaged DICOM: the file ends before its pixels");
    for (; added && header.frame < count; header.frame++)
        added = add_frame(frames, header, path, problem);
    dicom_close(header.file);
    return added || problem_set(problem, "%s: %s", path, problem->text);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool list_frames(const char *path, struct frames *frames, struct problem *problem)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return file_problem(problem, path);
    struct problem other;
    problem_set(&other, "%s: the folder holds no DICOM, TIFF, PNG or JPEG files", path);
    bool listed = true;
    for (FTSENT *entry; listed && (entry = fts_read(tree));)
        if (entry->fts_level > 0 && *entry->fts_name == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            listed = problem_set(problem, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && access(entry->fts_path, R_OK) != 0)
            listed = file_problem(problem, entry->fts_path);
        else if (entry->fts_info == FTS_F && format_of(entry->fts_path) == INPUT_DICOM)
            listed = add_file(frames, entry->fts_path, &other, problem);
    fts_close(tree);
    return listed && (frames->count > 0 || problem_set(problem, "%s", other.text));
}

void free_frames(struct frames *frames)
{
    for (int k = 0; k < frames->count; k++)
        free(frames->each[k].path);
    free(frames->each);
    free(frames->series);
}
