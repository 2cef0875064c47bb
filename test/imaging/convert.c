// `convert INPUT OUTPUT.nii [RAW] [OPTION]...`: copies a volume's values to a float32 NIfTI file, plane by plane, and
// prints its type. With UNPACK set, it goes by way of an unpacked copy; with SHIFT, it moves the origin.
#include "arguments.h"
#include "float_volume.h"
#include "volume_options.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool copy_planes(struct volume *volume, int file, struct problem *problem)
{
    const int64_t *size = volume_info(volume)->size;
    size_t count = size[0] * size[1];
    double *values = malloc(count * sizeof *values);
    float *floats = malloc(count * sizeof *floats);
    bool copied = (values && floats) || problem_set(problem, "out of memory");
    for (int64_t plane = 0; values && floats && copied && plane < size[2] * size[3]; plane++) {
        struct volume_box box = {{0, 0, plane % size[2], plane / size[2]}, {size[0], size[1], 1, 1}};
        copied = volume_read_values(volume, &box, values, problem);
        for (size_t i = 0; copied && i < count; i++)
            floats[i] = (float)values[i];
        copied = copied && float_volume_write(file, size, &box, floats, problem);
    }
    free(values);
    free(floats);
    return copied;
}

static bool copy(struct volume *volume, const char *path, struct problem *problem)
{
    struct volume_info info = *volume_info(volume);
    printf("%s%s\n", voxel_type_name(info.type), info.inverted ? " inverted" : "");
    if (getenv("SHIFT"))
        geometry_move_origin(&info.geometry, (double[]){2, 2, 2, 2});
    struct float_volume *output = float_volume_create(path, &info, "copy", problem);
    if (!output)
        return false;
    int file = open(float_volume_temporary_path(output), O_WRONLY);
    bool copied = copy_planes(volume, file, problem);
    close(file);
    if (copied)
        return float_volume_finish(output, problem);
    float_volume_abandon(output);
    return false;
}

// As another process would.
static bool copy_unpacked(struct volume *volume, const char *path, struct problem *problem)
{
    if (!volume_unpack(volume, NULL, problem))
        return false;
    const char *raw, *source = volume_source(volume, &raw);
    struct volume *again = volume_open(source, raw, problem);
    bool copied = again && copy(again, path, problem);
    volume_close(again);
    return copied;
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        VOLUME_LONG_OPTIONS, {"mask-of", 1, NULL, 'm'}, {"display", 0, NULL, 'd'}, {0}};
    struct volume_options options = {0};
    struct volume *image = NULL;
    struct problem problem;
    for (int option; (option = cli_next_option(argc, argv, known, "")) != -1;)
        if (option == 'd')
            options.for_display = true;
        else if (!volume_take_option(option, &options) && !(image = volume_open(optarg, NULL, &problem)))
            cli_fail("%s", problem.text);
    if (argc - optind > 2)
        snprintf(options.raw, sizeof options.raw, "%s", argv[optind + 2]);
    struct volume *volume = image ? volume_open_mask(argv[optind], &options, volume_info(image), &problem)
                                  : volume_open_with(argv[optind], &options, &problem);
    bool copied = volume && (getenv("UNPACK") ? copy_unpacked : copy)(volume, argv[optind + 1], &problem);
    volume_close(volume);
    volume_close(image);
    if (!copied)
        cli_fail("%s", problem.text);
    return 0;
}
