// A head in the colours of a frozen section, painted from ellipsoids with soft edges. Positions are in mm from the
// middle, to the subject's right, front and top. A green bead on the left temple tells the sides apart.
#include "source.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 178, DEPTH = 216, HEIGHT = 168 };

// Where x and z are 0: off the middle, so that the first views show more than the fissure.
enum { MIDLINE = 83, BELOW = 76 };

enum texture { PLAIN, FOLDED, LAYERED };

struct organ {
    float centre[3], radius[3];
    float colour[3];
    enum texture texture;
    bool paired; // with its mirror image on the left
};

// clang-format off
#define SKIN {214, 158, 128}
#define FAT {238, 208, 142}
#define MUSCLE {142, 52, 46}
#define BONE {240, 230, 208}
#define FLUID {44, 52, 78}
#define GREY_MATTER {186, 134, 124}
#define WHITE_MATTER {236, 216, 194}

// Later organs are painted over earlier ones.
static const struct organ organs[] = {
    {{74, -6, -14},  {7, 14, 24},  SKIN,            PLAIN,   true},  // ears
    {{0, 88, -30},   {11, 17, 24}, SKIN,            PLAIN,   false}, // nose
    {{0, 34, -36},   {54, 56, 52}, SKIN,            PLAIN,   false}, // face
    {{0, -22, -62},  {48, 50, 64}, SKIN,            PLAIN,   false}, // neck
    {{0, -6, 16},    {74, 94, 72}, SKIN,            PLAIN,   false}, // scalp
    {{0, 34, -36},   {52, 54, 50}, FAT,             PLAIN,   false},
    {{0, -22, -62},  {46, 48, 62}, FAT,             PLAIN,   false},
    {{0, -6, 16},    {72, 92, 70}, FAT,             PLAIN,   false},
    {{0, 32, -36},   {47, 51, 46}, MUSCLE,          LAYERED, false},
    {{0, -22, -62},  {42, 44, 60}, MUSCLE,          LAYERED, false},
    {{0, -6, 16},    {70, 90, 68}, MUSCLE,          PLAIN,   false},
    {{0, 48, -58},   {30, 28, 15}, BONE,            PLAIN,   false}, // jaws
    {{0, 44, -58},   {24, 26, 12}, {176, 82, 82},   PLAIN,   false}, // tongue
    {{0, -18, -66},  {17, 18, 50}, BONE,            PLAIN,   false}, // spine
    {{0, -6, 16},    {68, 88, 66}, BONE,            PLAIN,   false}, // skull
    {{0, -7, 18},    {63, 81, 59}, FLUID,           PLAIN,   false},
    {{0, -7, 19},    {61, 79, 56}, GREY_MATTER,     FOLDED,  false}, // brain
    {{15, -46, -18}, {25, 23, 17}, GREY_MATTER,     LAYERED, true},  // cerebellum
    {{0, -18, -66},  {10, 11, 50}, FLUID,           PLAIN,   false},
    {{0, -18, -60},  {7, 8, 56},   WHITE_MATTER,    PLAIN,   false}, // spinal cord
    {{0, -14, -22},  {13, 14, 17}, WHITE_MATTER,    PLAIN,   false}, // pons
    {{8, -4, 13},    {7, 31, 11},  FLUID,           PLAIN,   true},  // ventricles
    {{13, -8, 3},    {9, 16, 11},  GREY_MATTER,     PLAIN,   true},  // thalami
    {{7, 68, -34},   {4, 20, 12},  {12, 10, 12},    PLAIN,   true},  // airways
    {{29, 62, -20},  {16, 18, 15}, FAT,             PLAIN,   true},  // orbits
    {{29, 68, -20},  {12, 12, 12}, {244, 244, 240}, PLAIN,   true},  // eyes
    {{29, 68, -20},  {10, 10, 10}, {58, 78, 104},   PLAIN,   true},
    {{29, 75, -20},  {5, 2.5F, 5}, {232, 214, 150}, PLAIN,   true},  // lenses
    {{-68, 36, 8},   {5, 5, 5},    {70, 220, 140},  PLAIN,   false}, // the bead
};
// clang-format on

static float clamp_unit(float value)
{
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

static void blend(float colour[3], const float other[3], float share)
{
    for (int channel = 0; channel < 3; channel++)
        colour[channel] += (other[channel] - colour[channel]) * share;
}

// Sulci follow a warped gyroid, with a fissure between the hemispheres, and close up with depth.
static void fold(float colour[3], const float at[3], float depth)
{
    static const float white[3] = WHITE_MATTER, fluid[3] = FLUID;
    float x = fabsf(at[0]) * 0.19F + sinf(at[1] * 0.11F), y = at[1] * 0.19F + sinf(at[2] * 0.09F + at[0] * 0.06F);
    float z = at[2] * 0.19F + at[1] * 0.07F;
    float gyroid = fabsf(sinf(x) * cosf(y) + sinf(y) * cosf(z) + sinf(z) * cosf(x));
    float to_sulcus = fminf(gyroid + fmaxf(depth - 12, 0) * 0.06F, fabsf(at[0]) * 0.18F + fmaxf(depth - 30, 0) * 0.1F);
    blend(colour, white, clamp_unit((to_sulcus - 0.55F) * 4) * clamp_unit(depth * 0.5F - 1.4F));
    blend(colour, fluid, clamp_unit(0.9F - to_sulcus * 3.2F));
}

static void paint_voxel(const struct organ *organ, const float at[3], float depth, uint8_t voxel[3])
{
    float own[3] = {organ->colour[0], organ->colour[1], organ->colour[2]}, colour[3] = {voxel[0], voxel[1], voxel[2]};
    if (organ->texture == FOLDED)
        fold(own, at, depth);
    else if (organ->texture == LAYERED)
        blend(own, (const float[3]){96, 40, 44}, 0.2F + 0.2F * sinf(depth * 1.3F + at[2] * 0.2F));
    blend(colour, own, clamp_unit(depth * 0.7F));
    for (int channel = 0; channel < 3; channel++)
        voxel[channel] = (uint8_t)(colour[channel] + 0.5F);
}

static void paint_row(const struct organ *organ, float side, float y, float z, uint8_t *row)
{
    const float *radius = organ->radius, middle = MIDLINE + side * organ->centre[0];
    float v = (y - organ->centre[1]) / radius[1], w = (z - organ->centre[2]) / radius[2], across = v * v + w * w;
    if (across >= 1)
        return;
    float half = radius[0] * sqrtf(1 - across);
    float steepness = v * v / (radius[1] * radius[1]) + w * w / (radius[2] * radius[2]) + 1e-9F;
    for (int x = (int)ceilf(middle - half); (float)x <= middle + half; x++) {
        float u = ((float)x - middle) / radius[0], out = sqrtf(u * u + across + 1e-6F);
        float depth = (1 - out) * out / sqrtf(u * u / (radius[0] * radius[0]) + steepness);
        paint_voxel(organ, (const float[3]){(float)x - MIDLINE, y, z}, depth, row + 3 * x);
    }
}

static bool paint_section(struct source *source, int z, int time, void *voxels, struct problem *problem)
{
    (void)source, (void)time, (void)problem;
    uint8_t *section = memset(voxels, 0, (size_t)3 * WIDTH * DEPTH);
    for (size_t i = 0; i < sizeof organs / sizeof *organs; i++)
        for (int side = organs[i].paired ? -1 : 1; side <= 1; side += 2)
            for (int y = 0; y < DEPTH; y++)
                paint_row(&organs[i], side, y - DEPTH / 2.0F, z - BELOW, section + 3 * WIDTH * y);
    return true;
}

static void close_nothing(struct source *source)
{
    (void)source;
}

struct source *source_phantom(void)
{
    static struct source phantom = {
        .size = {WIDTH, DEPTH, HEIGHT},
        .times = 1,
        .type = SAMPLE_RGB,
        .meaning = {.slope = 1,
                    .time_step = 1,
                    .to_world.rows = {{1, 0, 0, -MIDLINE}, {0, 1, 0, -DEPTH / 2.0}, {0, 0, 1, -BELOW}},
                    .oriented = true,
                    .in_millimetres = true},
        .read_section = paint_section,
        .close = close_nothing,
    };
    phantom.meaning.as_filed = phantom.meaning.to_world;
    return &phantom;
}
