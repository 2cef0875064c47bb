// Decodes a page of a TIFF file, a band of rows at a time: one strip, or one row of tiles.
#include "file_io.h"
#include "section.h"
#include "tiff_file.h"

#include <stdlib.h>
#include <string.h>

struct tiff_section {
    struct section section;
    struct tiff_file file;
    uint16_t bits, samples, planar, *palette[3]; // of what is stored
    uint32_t piece_width, piece_height;          // of a tile or strip
    size_t piece_row_bytes;
    uint8_t *piece, *band;
    int next_row;
    bool from_imagej; // whose palette only tints the values for display
};

// Samples that are no whole bytes are packed from the highest bit down.
static uint32_t packed_sample(const uint8_t *row, size_t nth, int bits)
{
    uint32_t value = 0;
    for (size_t bit = nth * bits; bit < (nth + 1) * bits; bit++)
        value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

static void put_sample(const struct tiff_section *page, const uint8_t *row, size_t nth, uint8_t *out)
{
    size_t bytes = voxel_bytes(page->section.type);
    if (page->palette[0]) {
        uint32_t index = page->bits == 16 ? ((const uint16_t *)row)[nth] : packed_sample(row, nth, page->bits);
        for (int channel = 0; channel < page->section.channels; channel++)
            out[channel] = page->palette[channel][index] >> 8;
    } else if (page->bits % 8 == 0) {
        memcpy(out, row + nth * bytes, bytes);
    } else if (bytes == 1) {
        *out = packed_sample(row, nth, page->bits);
    } else {
        *(uint16_t *)out = packed_sample(row, nth, page->bits);
    }
}

// Copies `rows` rows of the piece, which holds one plane or all, into the band.
static void place_piece(const struct tiff_section *page, uint32_t left, int rows, int plane)
{
    const struct section *section = &page->section;
    size_t pixel = section_pixel_bytes(section), width = MIN(page->piece_width, section->width - left);
    bool apart = page->planar == PLANARCONFIG_SEPARATE;
    int stored = apart ? 1 : page->samples, wanted = apart || page->palette[0] ? 1 : section->channels;
    for (int y = 0; y < rows; y++) {
        const uint8_t *row = page->piece + y * page->piece_row_bytes;
        uint8_t *out = page->band + (y * (size_t)section->width + left) * pixel;
        if (stored == section->channels && page->bits % 8 == 0 && !page->palette[0]) {
            memcpy(out, row, width * pixel);
            continue;
        }
        for (size_t x = 0; x < width; x++)
            for (int k = 0; k < wanted; k++)
                put_sample(page, row, x * stored + k, out + x * pixel + (plane + k) * voxel_bytes(section->type));
    }
}

static bool read_band(struct tiff_section *page, struct problem *problem)
{
    TIFF *tiff = page->file.tiff;
    const struct section *section = &page->section;
    int top = page->next_row, rows = MIN((int)page->piece_height, section->height - top);
    tmsize_t bytes = (tmsize_t)(rows * page->piece_row_bytes);
    if (!page->piece && !(page->piece = calloc(page->piece_height, page->piece_row_bytes)))
        return out_of_memory(problem);
    if (!page->band && !(page->band = calloc(page->piece_height, section->width * section_pixel_bytes(section))))
        return out_of_memory(problem);
    int planes = page->planar == PLANARCONFIG_SEPARATE && !page->palette[0] ? section->channels : 1;
    for (int plane = 0; plane < planes; plane++)
        for (uint32_t left = 0; left < (uint32_t)section->width; left += page->piece_width) {
            tmsize_t got = TIFFIsTiled(tiff)
                               ? TIFFReadTile(tiff, page->piece, left, top, 0, plane)
                               : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), page->piece, bytes);
            if (got < bytes || *page->file.error.text)
                return tiff_damaged(&page->file, problem);
            place_piece(page, left, rows, plane);
        }
    return true;
}

static bool read_row(struct section *section, void *row, struct problem *problem)
{
    struct tiff_section *page = (struct tiff_section *)section;
    size_t row_bytes = section->width * section_pixel_bytes(section);
    if (page->next_row % page->piece_height == 0 && !read_band(page, problem))
        return false;
    memcpy(row, page->band + page->next_row++ % page->piece_height * row_bytes, row_bytes);
    return true;
}

static void close_page(struct section *section)
{
    struct tiff_section *page = (struct tiff_section *)section;
    if (page->file.tiff)
        TIFFClose(page->file.tiff);
    free(page->piece);
    free(page->band);
    free(page);
}

static uint16_t short_field(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static bool read_type(struct tiff_section *page, struct problem *problem)
{
    int format = short_field(page->file.tiff, TIFFTAG_SAMPLEFORMAT), bits = page->section.bits = page->bits;
    enum voxel_type type = format != SAMPLEFORMAT_IEEEFP ? integer_type(bits, format == SAMPLEFORMAT_INT)
                           : bits == 32                  ? VOXEL_FLOAT32
                                                         : VOXEL_FLOAT64;
    page->section.type = type;
    bool known = bits == 8 * (int)voxel_bytes(type) || (bits > 0 && bits < 16 && format == SAMPLEFORMAT_UINT);
    return (known && format <= SAMPLEFORMAT_VOID) ||
           problem_set(problem, "samples of %d bits in TIFF's format %d are not read", bits, format);
}

static bool read_palette(struct tiff_section *page, struct problem *problem)
{
    uint16_t **palette = page->palette;
    if (page->bits > 16 || !TIFFGetField(page->file.tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return problem_set(problem, "its palette is missing");
    size_t bytes = sizeof **palette << page->bits;
    bool grey = memcmp(palette[0], palette[1], bytes) == 0 && memcmp(palette[0], palette[2], bytes) == 0;
    page->section.channels = grey ? 1 : 3;
    page->section.type = VOXEL_UINT8;
    page->section.bits = 8;
    return true;
}

static bool read_colours(struct tiff_section *page, bool with_alpha, struct problem *problem)
{
    TIFF *tiff = page->file.tiff;
    struct section *section = &page->section;
    uint16_t colours = PHOTOMETRIC_MINISBLACK, extra = 0, *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &colours);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra, &kinds);
    section->is_jpeg = short_field(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
    if (section->is_jpeg && colours == PHOTOMETRIC_YCBCR &&
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        colours = PHOTOMETRIC_RGB;
    if (colours == PHOTOMETRIC_PALETTE)
        return page->from_imagej || read_palette(page, problem);
    if (colours > PHOTOMETRIC_RGB)
        return problem_set(problem, "this TIFF is neither grey nor RGB");
    section->inverted = colours == PHOTOMETRIC_MINISWHITE;
    section->channels = colours == PHOTOMETRIC_RGB ? 3 : 1;
    bool has_alpha = extra == 1 && (*kinds != EXTRASAMPLE_UNSPECIFIED || colours == PHOTOMETRIC_RGB);
    if (page->samples != section->channels + has_alpha)
        return problem_set(problem, "its pixels have %d channels: save one channel by itself", page->samples);
    section->channels += has_alpha && with_alpha;
    return true;
}

static bool read_size(struct tiff_section *page, struct problem *problem)
{
    TIFF *tiff = page->file.tiff;
    uint32_t width = 0, height = 0, depth = 1;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (!TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page->piece_width) ||
        !TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page->piece_height)) {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &page->piece_height);
        page->piece_height = MIN(page->piece_height, height);
        page->piece_width = width;
    }
    page->piece_row_bytes = TIFFIsTiled(tiff) ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    if (depth != 1)
        return problem_set(problem, "a TIFF page with a depth is not read: save it as a stack of pages");
    if (!width || width > MOST_AXIS_VOXELS || height > MOST_AXIS_VOXELS || !page->piece_height ||
        !page->piece_row_bytes)
        return problem_set(problem, "its size is impossible");
    page->section.width = (int)width;
    page->section.height = (int)height;
    return (double)page->piece_height * MAX(width, page->piece_width) * (double)section_pixel_bytes(&page->section) <=
               (double)MOST_BLOCK_BYTES ||
           problem_set(problem, "a strip or a row of tiles may hold at most 1 GiB");
}

// Dots per inch are for printers, and mostly a program's default; scanners and microscopes give centimetres.
static void read_spacing(TIFF *tiff, double spacing[2])
{
    for (int axis = 0; axis < 2; axis++) {
        float resolution = 0;
        TIFFGetField(tiff, axis ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, &resolution);
        if (short_field(tiff, TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER && resolution > 0)
            spacing[axis] = 10.0 / resolution;
    }
}

static bool start(struct tiff_section *page, uint64_t offset, bool with_alpha, struct problem *problem)
{
    TIFF *tiff = page->file.tiff;
    const char *description = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    page->from_imagej = strncmp(description, "ImageJ=", 7) == 0;
    if (offset && !TIFFSetSubDirectory(tiff, offset))
        return tiff_damaged(&page->file, problem);
    page->bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE);
    page->samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    page->planar = short_field(tiff, TIFFTAG_PLANARCONFIG);
    page->section.orientation = short_field(tiff, TIFFTAG_ORIENTATION);
    read_spacing(tiff, page->section.spacing);
    return (read_type(page, problem) && read_colours(page, with_alpha, problem) && read_size(page, problem)) ||
           problem_set(problem, "%s: %s", page->file.path, problem->text);
}

struct section *tiff_section_open(const char *path, uint64_t offset, bool with_alpha, struct problem *problem)
{
    struct tiff_section *page = calloc(1, sizeof *page);
    if (!page) {
        out_of_memory(problem);
        return NULL;
    }
    page->section = (struct section){.channels = 1, .read_row = read_row, .close = close_page};
    if (tiff_file_open(&page->file, path, problem) && start(page, offset, with_alpha, problem))
        return &page->section;
    close_page(&page->section);
    return NULL;
}
