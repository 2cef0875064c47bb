// Reads NIfTI and Analyze headers. libnifti supplies the layouts, byte swapping and quaternions. Its own reader is not
// used, because it prints its errors, repairs bad headers silently and fills truncated data with zeros.
#include "nifti_fields.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

struct header {
    nifti_2_header fields;
    bool swapped;
    bool single_file, has_magic;
};

static void take_version_1(nifti_1_header old, struct header *header)
{
    bool analyze = NIFTI_VERSION(old) == 0;
    if (header->swapped)
        nifti_swap_as_nifti1(&old);
    COPY_NIFTI_FIELDS(header->fields, old);
    header->fields.sizeof_hdr = old.sizeof_hdr;
    header->fields.vox_offset = old.vox_offset >= 0 && old.vox_offset < 0x1p50 ? (int64_t)old.vox_offset : -1;
    header->single_file = !analyze && NIFTI_ONEFILE(old);
    header->has_magic = !analyze;
    // Analyze keeps other things there. Its scale factor, where SPM wrote one, is in the same place as NIfTI's.
    if (analyze) {
        header->fields.qform_code = header->fields.sform_code = header->fields.xyzt_units = 0;
        header->fields.toffset = 0;
    }
}

static bool take_version_2(const nifti_2_header *stored, struct header *header, struct problem *problem)
{
    header->fields = *stored;
    if (header->swapped)
        nifti_swap_as_nifti2(&header->fields);
    header->single_file = NIFTI_ONEFILE(*stored);
    header->has_magic = true;
    return NIFTI_VERSION(*stored) == 2 || problem_set(problem, "the NIfTI-2 header lacks its signature");
}

static bool read_header(const char *path, struct header *header, struct problem *problem)
{
    union {
        uint32_t size;
        nifti_1_header one;
        nifti_2_header two;
    } stored = {0};
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return problem_set(problem, "%s", strerror(errno));
    int count = gzread(file, &stored, sizeof stored), status = gzclose(file);
    if (count < 0 || (status == Z_BUF_ERROR && count < 4))
        return problem_set(problem, "%s", status == Z_ERRNO ? strerror(errno) : "damaged or truncated gzip data");
    header->swapped = stored.size > 0xffff;
    uint32_t size = header->swapped ? __builtin_bswap32(stored.size) : stored.size;
    if (size != sizeof stored.one && size != sizeof stored.two)
        return problem_set(problem, count == 0
                                        ? "the file is empty"
                                        : "not a NIfTI, Analyze, DICOM, NRRD, MetaImage, TIFF, PNG or JPEG file; "
                                          "describe raw voxels with --raw TYPE:X,Y,Z,T");
    if ((uint32_t)count < size)
        return problem_set(problem, "the file is truncated within its header");
    if (size == sizeof stored.two)
        return take_version_2(&stored.two, header, problem);
    take_version_1(stored.one, header);
    return true;
}

static bool read_size(const nifti_2_header *fields, struct volume_info *info, struct problem *problem)
{
    int64_t size[4] = {1, 1, 1, 1}, axes = fields->dim[0];
    if (axes < 1 || axes > 7)
        return problem_set(problem, "the header gives %" PRId64 " dimensions", axes);
    for (int axis = 1; axis <= axes; axis++) {
        int64_t length = fields->dim[axis];
        if (axis <= 4)
            size[axis - 1] = length == 0 && axis == 4 ? 1 : length; // Analyze writers leave 0 for "no time axis"
        else if (length > 1)
            return problem_set(problem, "dimension %d has size %" PRId64 ", and only four dimensions are read", axis,
                               length);
    }
    return volume_set_size(info, size, problem);
}

static bool read_type(const nifti_2_header *fields, struct volume *volume, struct problem *problem)
{
    int datatype = fields->datatype;
    if (datatype == DT_RGBA32) {
        datatype = DT_RGB24;
        volume->encoding.conversion = FROM_RGBA;
    } else if (datatype == DT_FLOAT128 && sizeof(long double) == 16) {
        datatype = DT_FLOAT64;
        volume->encoding.conversion = FROM_LONG_DOUBLE;
    }
    int type = VOXEL_RGB;
    while (type >= 0 && nifti_datatypes[type] != datatype)
        type--;
    if (type < 0)
        return problem_set(problem, "data type %d (%s) is neither real nor RGB", datatype,
                           nifti_datatype_string(datatype));
    volume->info.type = type;
    if (fields->bitpix != 0 && fields->bitpix != 8 * (int)stored_voxel_bytes(volume))
        return problem_set(problem, "the header is inconsistent: it gives %d bits for a voxel of type %s",
                           fields->bitpix, nifti_datatype_string(fields->datatype));
    if (isfinite(fields->scl_slope) && fields->scl_slope != 0 && type != VOXEL_RGB) {
        volume->info.slope = fields->scl_slope;
        volume->info.intercept = isfinite(fields->scl_inter) ? fields->scl_inter : 0;
    }
    return true;
}

// Takes a matrix as the geometry, unless it is singular or not finite.
static bool take_matrix(struct volume_geometry *geometry, nifti_dmat44 matrix, int space)
{
    nifti_dmat33 axes;
    for (int row = 0; row < 3; row++)
        memcpy(axes.m[row], matrix.m[row], sizeof axes.m[row]);
    if (space <= 0 || !isnormal(nifti_dmat33_determ(axes)) ||
        !isfinite(matrix.m[0][3] + matrix.m[1][3] + matrix.m[2][3]))
        return false;
    memcpy(geometry->to_world, matrix.m, sizeof geometry->to_world);
    geometry->space = space;
    for (int axis = 0; axis < 3; axis++) {
        double length = hypot(hypot(axes.m[0][axis], axes.m[1][axis]), axes.m[2][axis]);
        if (fabs(length - geometry->spacing[axis]) > 1e-4 * length)
            geometry->spacing[axis] = length;
    }
    return true;
}

static void read_geometry(const nifti_2_header *fields, struct volume_geometry *geometry)
{
    nifti_dmat44 sform = {0};
    for (int axis = 0; axis < 4; axis++) {
        if (isnormal(fields->pixdim[axis + 1]))
            geometry->spacing[axis] = fabs(fields->pixdim[axis + 1]);
        if (axis < 3)
            geometry->to_world[axis][axis] = geometry->spacing[axis];
        sform.m[0][axis] = fields->srow_x[axis];
        sform.m[1][axis] = fields->srow_y[axis];
        sform.m[2][axis] = fields->srow_z[axis];
    }
    if (!take_matrix(geometry, sform, fields->sform_code))
        take_matrix(geometry, nifti_qform(fields, geometry->spacing), fields->qform_code);
    geometry->units = fields->xyzt_units;
    geometry->start_time = isfinite(fields->toffset) ? fields->toffset : 0;
}

// The length of the path before `ending` or `ending`.gz; 0 if it has neither.
static int stem_length(const char *path, const char *ending)
{
    int length = (int)strlen(path) - (ends_with(path, ".gz") ? 3 : 0) - 4;
    return length > 0 && strncasecmp(path + length, ending, 4) == 0 ? length : 0;
}

// Finds the other file of a pair: ".hdr" for ".img", or the reverse.
static bool find_partner(const char *path, int stem, const char *ending, char partner[PATH_MAX],
                         struct problem *problem)
{
    for (int form = 0; form < 4; form++) {
        snprintf(partner, PATH_MAX, "%.*s%s%s", stem, path, ending, form % 2 ? ".gz" : "");
        for (char *letter = partner + stem; form >= 2 && *letter; letter++)
            *letter = (char)toupper(*letter);
        if (access(partner, F_OK) == 0)
            return true;
    }
    return problem_set(problem, "%s: its %s, %.*s%s, is missing", path, strcmp(ending, ".hdr") ? "data" : "header",
                       stem, path, ending);
}

static bool check_offset(struct header *header, struct problem *problem)
{
    int64_t least = header->single_file ? header->fields.sizeof_hdr + 4 : 0;
    if (header->fields.vox_offset == 0)
        header->fields.vox_offset = least;
    return (header->fields.vox_offset >= least && header->fields.vox_offset < MOST_VOXELS) ||
           problem_set(problem, "the header is inconsistent: its vox_offset is impossible");
}

bool open_nifti(struct volume *volume, const char *path, struct problem *problem)
{
    char partner[PATH_MAX];
    int image_stem = stem_length(path, ".img"), header_stem = stem_length(path, ".hdr");
    if (image_stem && !find_partner(path, image_stem, ".hdr", partner, problem))
        return false;
    const char *header_path = image_stem ? partner : path, *data_path = header_path;

    struct header header = {0};
    if (!read_header(header_path, &header, problem) || !read_size(&header.fields, &volume->info, problem) ||
        !read_type(&header.fields, volume, problem))
        return problem_set(problem, "%s: %s", header_path, problem->text);
    // Some writers leave the signature of a single file in the header of a pair.
    header.single_file &= !image_stem && !header_stem;
    if (!check_offset(&header, problem))
        return problem_set(problem, "%s: %s", header_path, problem->text);
    read_geometry(&header.fields, &volume->info.geometry);
    volume->encoding.swapped = header.swapped;

    if (header_stem && !find_partner(path, header_stem, ".img", partner, problem))
        return false;
    if (image_stem || header_stem)
        data_path = image_stem ? path : partner;
    else if (!header.has_magic)
        return problem_set(
            problem,
            "%s: NIfTI's magic string, \"n+1\", is missing at byte 344; an Analyze pair must be named .hdr and .img",
            path);
    else if (!header.single_file)
        return problem_set(problem, "%s: this is the header of a pair, which must be named .hdr and .img", path);
    struct file_span span = {.start = header.fields.vox_offset,
                             .count = volume_voxel_count(&volume->info) * (int64_t)stored_voxel_bytes(volume),
                             .may_be_gzip = header.single_file};
    return (volume->source = file_source(data_path, span, problem));
}
