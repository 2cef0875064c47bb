// Lists the pages of a TIFF stack, and reads from ImageJ's or OME's description what its axes are.
#include "file_io.h"
#include "section.h"
#include "tiff_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int note_error(TIFF *tiff, void *context, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    struct tiff_file *file = context;
    if (!*file->error.text)
        vsnprintf(file->error.text, sizeof file->error.text, format, arguments);
    return true;
}

// Most warnings are of private tags, but libjpeg only warns of the pixels that it makes up.
static int note_warning(TIFF *tiff, void *context, const char *module, const char *format, va_list arguments)
{
    return !module || strcmp(module, "JPEGLib") != 0 || note_error(tiff, context, module, format, arguments);
}

bool tiff_damaged(const struct tiff_file *file, struct problem *problem)
{
    return problem_set(problem, "%s: damaged or unsupported TIFF: %s", file->path, file->error.text);
}

bool tiff_file_open(struct tiff_file *file, const char *path, struct problem *problem)
{
    snprintf(file->path, sizeof file->path, "%s", path);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return out_of_memory(problem);
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, file);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, MOST_BLOCK_BYTES);
    file->tiff = TIFFOpenExt(path, "rm", options);
    TIFFOpenOptionsFree(options);
    *file->error.text = file->tiff ? '\0' : *file->error.text;
    return file->tiff || tiff_damaged(file, problem);
}

struct layout {
    double channels, slices, times, images;
    bool time_first;
};

static double number_after(const char *text, const char *key, double otherwise)
{
    const char *found = strstr(text, key);
    double value = found ? strtod(found + strlen(key), NULL) : 0;
    return isfinite(value) && value > 0 ? value : otherwise;
}

static double unit_after(const char *text, const char *key, const char *otherwise)
{
    char name[16] = "";
    const char *found = strstr(text, key);
    if (found)
        sscanf(found + strlen(key), "%15[^\"\n]", name);
    return millimetres_in(found ? name : otherwise);
}

static struct layout read_imagej(TIFF *tiff, const char *text, double spacing[4])
{
    double unit = unit_after(text, "\nunit=", "");
    float across = 0, down = 0;
    if (TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across) && TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down) &&
        across > 0 && down > 0) {
        spacing[0] = unit / across;
        spacing[1] = unit / down;
    }
    spacing[2] = unit * number_after(text, "\nspacing=", 1);
    spacing[3] = strstr(text, "\ntunit=") ? 0 : number_after(text, "\nfinterval=", 0);
    return (struct layout){number_after(text, "\nchannels=", 1), number_after(text, "\nslices=", 0),
                           number_after(text, "\nframes=", 1), number_after(text, "\nimages=", 0), false};
}

static struct layout read_ome(TIFF *tiff, const char *text, double spacing[4])
{
    for (int axis = 0; axis < 3; axis++) {
        char size[32], unit[32];
        snprintf(size, sizeof size, " PhysicalSize%c=\"", 'X' + axis);
        snprintf(unit, sizeof unit, " PhysicalSize%cUnit=\"", 'X' + axis);
        spacing[axis] = number_after(text, size, 0) * unit_after(text, unit, "um");
    }
    uint16_t samples;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    char order[6] = "XYZCT";
    const char *given = strstr(text, " DimensionOrder=\"");
    if (given)
        sscanf(given, " DimensionOrder=\"%5[XYZCT]", order);
    return (struct layout){number_after(text, " SizeC=\"", 1) / samples, number_after(text, " SizeZ=\"", 0),
                           number_after(text, " SizeT=\"", 1), 0, strcspn(order, "T") < strcspn(order, "Z")};
}

static struct layout read_layout(TIFF *tiff, double spacing[4])
{
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (strncmp(text, "ImageJ=", 7) == 0)
        return read_imagej(tiff, text, spacing);
    return strstr(text, "<OME") ? read_ome(tiff, text, spacing) : (struct layout){.channels = 1, .times = 1};
}

static bool list_offsets(struct tiff_file *file, struct tiff_pages *pages, struct problem *problem)
{
    int64_t all = TIFFNumberOfDirectories(file->tiff);
    if (!(pages->offsets = calloc(2 * all + 1, sizeof *pages->offsets))) // with room to put them in another order
        return out_of_memory(problem);
    pages->count = 0;
    for (int64_t k = 0; k < all && !*file->error.text && (k == 0 || TIFFReadDirectory(file->tiff)); k++) {
        uint32_t kind = 0;
        TIFFGetField(file->tiff, TIFFTAG_SUBFILETYPE, &kind);
        if (all == 1 || !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            pages->offsets[pages->count++] = TIFFCurrentDirOffset(file->tiff);
    }
    if (*file->error.text)
        return tiff_damaged(file, problem);
    return pages->count > 0 || problem_set(problem, "%s: it holds only thumbnails", file->path);
}

static void find_unlisted(TIFF *tiff, struct layout layout, struct tiff_pages *pages)
{
    uint16_t compression, bits;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    uint64_t start = TIFFGetStrileOffset(tiff, 0);
    if (pages->count > 1 || layout.images <= 1 || layout.images > MOST_AXIS_VOXELS || compression != COMPRESSION_NONE ||
        bits % 8 || start > MOST_VOXELS)
        return;
    pages->unlisted_from = (int64_t)start;
    pages->count = (int64_t)layout.images;
    pages->swapped = TIFFIsByteSwapped(tiff);
}

static bool apply_layout(struct layout layout, struct tiff_pages *pages, struct problem *problem)
{
    double planes = layout.images ? layout.images : layout.slices * layout.times;
    if (layout.channels > 1)
        return problem_set(problem, "its pages are %.0f channels: save one channel by itself", layout.channels);
    if ((planes && planes != (double)pages->count) || layout.times != floor(layout.times) ||
        fmod((double)pages->count, layout.times) != 0)
        return problem_set(problem, "its description calls for %.0f pages, but it has %lld", planes,
                           (long long)pages->count);
    int64_t times = pages->times = (int64_t)layout.times, count = pages->count;
    if (layout.time_first) {
        uint64_t *stored = memcpy(pages->offsets + count, pages->offsets, count * sizeof *stored);
        for (int64_t k = 0; k < count; k++)
            pages->offsets[k % times * (count / times) + k / times] = stored[k];
    }
    return true;
}

bool list_tiff_pages(const char *path, bool stack, struct tiff_pages *pages, struct problem *problem)
{
    struct tiff_file file = {0};
    if (!tiff_file_open(&file, path, problem))
        return false;
    struct layout layout = read_layout(file.tiff, pages->spacing);
    bool listed = list_offsets(&file, pages, problem);
    if (listed)
        find_unlisted(file.tiff, layout, pages);
    if (listed && !apply_layout(layout, pages, problem) && !stack)
        listed = problem_set(problem, "%s: %s; --stack takes all pages as neighbours", path, problem->text);
    TIFFClose(file.tiff);
    if (!listed)
        free(pages->offsets);
    return listed;
}
