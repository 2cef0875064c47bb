// Tests that any box of any kind of source holds the right voxels, whichever threads read it and in whatever order.
#include "check.h"
#include "float_volume.h"
#include "save_picture.h"
#include "temporary.h"

#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST = 60000, THREADS = 3 };

static struct problem problem;

// Each voxel of these volumes holds its own position in the file.
static int64_t position_of(const int64_t size[4], const struct volume_box *box, int64_t index)
{
    int64_t position = 0, stride = 1;
    for (int axis = 0; axis < 4; stride *= size[axis], index /= box->size[axis++])
        position += (box->start[axis] + index % box->size[axis]) * stride;
    return position;
}

static int64_t voxels_in(const int64_t size[4])
{
    return size[0] * size[1] * size[2] * size[3];
}

static struct volume_box random_box(const int64_t size[4], uint64_t *seed)
{
    struct volume_box box;
    for (int axis = 0; axis < 4; axis++) {
        bool whole = next_random(seed) % 3 == 0;
        box.start[axis] = whole ? 0 : (int64_t)(next_random(seed) % size[axis]);
        box.size[axis] = whole ? size[axis] : 1 + (int64_t)(next_random(seed) % (size[axis] - box.start[axis]));
    }
    return box;
}

struct reader {
    pthread_t thread;
    struct volume *volume;
    uint64_t seed;
    int faults;
};

static void *read_random_boxes(void *argument)
{
    struct reader *reader = argument;
    struct problem own;
    const int64_t *size = volume_info(reader->volume)->size;
    for (int i = 0; i < 15; i++) {
        struct volume_box box = random_box(size, &reader->seed);
        double *values = malloc(voxels_in(box.size) * sizeof *values);
        reader->faults += !volume_read_values(reader->volume, &box, values, &own);
        for (int64_t index = 0; !reader->faults && index < voxels_in(box.size); index++)
            reader->faults += values[index] != (double)position_of(size, &box, index);
        free(values);
    }
    return NULL;
}

static void check_boxes(const char *path, const char *raw)
{
    struct volume *volume = volume_open(path, raw, &problem);
    if (!CHECK(volume))
        return;
    for (int pass = 0; pass < 2; pass++) {
        struct reader readers[THREADS];
        for (int i = 0; i < THREADS; i++) {
            readers[i] = (struct reader){.volume = volume, .seed = 10 * pass + i};
            pthread_create(&readers[i].thread, NULL, read_random_boxes, &readers[i]);
        }
        for (int i = 0; i < THREADS; i++)
            CHECK(pthread_join(readers[i].thread, NULL) == 0 && readers[i].faults == 0);
        CHECK(volume_unpack(volume, ".", &problem));
    }
    double value;
    CHECK(!volume_read_values(volume, &(struct volume_box){{0, 0, 0, 99}, {1, 1, 1, 1}}, &value, &problem));
    volume_close(volume);
}

static void raw_files(void)
{
    static uint32_t voxels[MOST];
    for (int i = 0; i < MOST; i++)
        voxels[i] = htobe32(i);
    for (int zipped = 0; zipped < 2; zipped++) {
        const char *path = zipped ? "a.raw.gz" : "a.raw";
        gzFile file = gzopen(path, zipped ? "wb1" : "wbT");
        CHECK(gzwrite(file, voxels, sizeof voxels) == sizeof voxels && gzclose(file) == Z_OK);
        check_boxes(path, "uint32be:20,15,20,10");
        check_boxes(path, "uint32be:100,300,2"); // more close rows than one read takes
        check_boxes(path, "uint32be:20000,3");   // rows too far apart to read together
    }
}

static void sections(void)
{
    struct picture_settings settings = {.format = PICTURE_PNG, .shape = {13, 11, 1, 16}};
    uint16_t pixels[13 * 11];
    CHECK(mkdir("sections", 0700) == 0);
    for (int z = 0; z < 12; z++) {
        char path[32];
        snprintf(path, sizeof path, "sections/%d.png", z);
        for (int i = 0; i < 13 * 11; i++)
            pixels[i] = z * 13 * 11 + i;
        CHECK(save_picture(path, &settings, pixels, &problem));
    }
    check_boxes("sections", NULL);
}

static void a_written_volume_is_readable_only_when_finished(void)
{
    struct volume_info info = {.size = {9, 8, 7, 6}, .dimensions = 4, .geometry.spacing = {1, 1, 1, 1}};
    struct float_volume *volume = float_volume_create("out.nii", &info, "", &problem);
    int file = open(float_volume_temporary_path(volume), O_WRONLY);
    float values[9 * 8 * 7 * 6];
    uint64_t seed = 3;
    // The whole volume, then boxes that would spoil it if they went astray.
    for (int i = 0; i < 100; i++) {
        struct volume_box box = i ? random_box(info.size, &seed) : (struct volume_box){.size = {9, 8, 7, 6}};
        for (int64_t index = 0; index < voxels_in(box.size); index++)
            values[index] = (float)position_of(info.size, &box, index);
        CHECK(float_volume_write(file, info.size, &box, values, &problem));
    }
    close(file);
    CHECK(access("out.nii", F_OK) != 0 && !volume_open(float_volume_temporary_path(volume), NULL, &problem));
    CHECK(float_volume_finish(volume, &problem));
    check_boxes("out.nii", NULL);
}

int main(void)
{
    const char *folder = temporary_folder(NULL, &problem);
    if (!folder || chdir(folder) != 0)
        return 1;
    RUN(raw_files);
    RUN(sections);
    RUN(a_written_volume_is_readable_only_when_finished);
    return checks_done();
}
