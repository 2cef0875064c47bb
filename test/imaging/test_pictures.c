// Tests that pictures come back as they were written, and that a failed writer leaves nothing.
#include "check.h"
#include "save_picture.h"
#include "temporary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct problem problem;
static uint64_t seed = 7;
static uint8_t pixels[6 * 200 * 200], read_back[sizeof pixels];

static struct picture_settings random_png(void)
{
    uint64_t bits = next_random(&seed);
    struct picture_settings settings = {
        .format = PICTURE_PNG,
        .shape = {1 + next_random(&seed) % 200, 1 + next_random(&seed) % 50, bits & 1 ? 1 : 3, bits & 2 ? 8 : 16},
        .fast = bits & 4};
    for (size_t i = 0; i < picture_row_bytes(&settings.shape) * settings.shape.height; i++)
        pixels[i] = bits & 8 ? next_random(&seed) : i / 7;
    return settings;
}

static bool load(const char *path, const struct picture_shape *expected)
{
    struct picture_shape shape;
    struct picture_reader *reader = picture_open(path, &shape, &problem);
    bool loaded = reader && memcmp(&shape, expected, sizeof shape) == 0 &&
                  picture_read(reader, read_back, shape.height, &problem);
    picture_close(reader);
    return loaded;
}

static bool holds_pixels(const char *path, const struct picture_shape *shape)
{
    return load(path, shape) && memcmp(pixels, read_back, picture_row_bytes(shape) * shape->height) == 0;
}

static void png_keeps_every_sample(void)
{
    for (int i = 0; i < 40; i++) {
        struct picture_settings settings = random_png();
        CHECK(save_picture("a.png", &settings, pixels, &problem) && holds_pixels("a.png", &settings.shape));
    }
}

static void packed_strips_make_one_png(void)
{
    for (int i = 0; i < 40; i++) {
        struct picture_settings settings = random_png();
        struct picture_writer *writer = picture_create("a.png", &settings, &problem);
        for (int y = 0, rows; y < settings.shape.height; y += rows) {
            rows = 1 + (int)(next_random(&seed) % (settings.shape.height - y));
            uint8_t *packed = malloc(picture_packed_room(&settings, rows));
            size_t size = picture_pack(&settings, pixels + y * picture_row_bytes(&settings.shape), rows, packed);
            CHECK(size > 0 && picture_write_packed(writer, packed, size, rows, &problem));
            free(packed);
        }
        CHECK(picture_finish(writer, &problem) && holds_pixels("a.png", &settings.shape));
    }
}

static void jpeg_is_close(void)
{
    for (int channels = 1; channels <= 3; channels += 2) {
        struct picture_settings settings = {.format = PICTURE_JPEG, .shape = {200, 200, channels, 8}, .quality = 100};
        int count = 200 * 200 * channels, worst = 0;
        for (int i = 0; i < count; i++) // noise in brightness, which is kept, on a constant colour
            pixels[i] = i % channels ? pixels[i - 1] + 20 : (int)(next_random(&seed) % 200);
        CHECK(save_picture("a.jpg", &settings, pixels, &problem) && load("a.jpg", &settings.shape));
        for (int i = 0; i < count; i++)
            worst = abs(pixels[i] - read_back[i]) > worst ? abs(pixels[i] - read_back[i]) : worst;
        CHECK(worst <= 4);
    }
}

static void memory_gets_what_a_file_gets(void)
{
    for (int format = PICTURE_PNG; format <= PICTURE_PNM; format++) {
        struct picture_settings settings = {.format = format, .shape = {200, 200, 3, 8}};
        size_t size = 0;
        void *memory = picture_encode(&settings, pixels, &size, &problem);
        CHECK(save_picture("a", &settings, pixels, &problem));
        FILE *file = fopen("a", "rb");
        CHECK(fread(read_back, 1, sizeof read_back, file) == size && memcmp(memory, read_back, size) == 0);
        fclose(file);
        free(memory);
    }
}

static void pgm_is_big_endian(void)
{
    size_t size = 0;
    struct picture_settings settings = {.format = PICTURE_PNM, .shape = {2, 1, 1, 16}};
    void *memory = picture_encode(&settings, (uint16_t[]){0x0102, 0x0304}, &size, &problem);
    CHECK(size == 17 && memcmp(memory, "P5\n2 1\n65535\n\1\2\3\4", size) == 0);
    free(memory);
}

static void failures_are_reported(void)
{
    for (int format = PICTURE_PNG; format <= PICTURE_PNM; format++) {
        struct picture_settings settings = {.format = format, .shape = {200, 200, 3, 8}};
        CHECK(!save_picture("/dev/full", &settings, pixels, &problem) && strstr(problem.text, "No space left"));
        struct picture_writer *writer = picture_create("short", &settings, &problem);
        CHECK(picture_write(writer, pixels, 199, &problem) && !picture_write(writer, pixels, 2, &problem));
        CHECK(!picture_finish(writer, &problem) && access("short", F_OK) != 0);
    }
    struct picture_settings wide = {.format = PICTURE_JPEG, .shape = {70000, 1, 1, 8}};
    CHECK(!picture_create("wide", &wide, &problem) && strstr(problem.text, "65500") && access("wide", F_OK) != 0);
}

static void every_truncation_is_noticed(void)
{
    for (int format = PICTURE_PNG; format <= PICTURE_JPEG; format++) {
        struct picture_settings settings = {.format = format, .shape = {9, 9, 3, 8}};
        size_t size = 0;
        free(picture_encode(&settings, pixels, &size, &problem));
        CHECK(save_picture("cut", &settings, pixels, &problem) && load("cut", &settings.shape));
        while (size-- > 0)
            CHECK(truncate("cut", (off_t)size) == 0 && !load("cut", &settings.shape) && strstr(problem.text, "cut: "));
    }
}

int main(void)
{
    const char *folder = temporary_folder(NULL, &problem);
    if (!folder || chdir(folder) != 0)
        return 1;
    RUN(png_keeps_every_sample);
    RUN(packed_strips_make_one_png);
    RUN(jpeg_is_close);
    RUN(memory_gets_what_a_file_gets);
    RUN(pgm_is_big_endian);
    RUN(failures_are_reported);
    RUN(every_truncation_is_noticed);
    return checks_done();
}
