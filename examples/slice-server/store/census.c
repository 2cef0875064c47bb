// The histogram's bins go by the leading bits of a float, so it needs no range beforehand, and one outlier cannot
// squeeze all the rest into a bin.
#include "census.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BIN_BITS = 20, // each whole number up to 4096 has a bin of its own
    BINS = 1 << BIN_BITS,
    ENOUGH_SAMPLES = 1 << 20,
    SPARSEST_SAMPLING = 61, // odd, and no multiple of an extent's pitch, so that samples make no stripes
    FEW_LABELS = 16,
};
static const double tail_share = 0.005; // left out of the window at each end
static const double spike_share = 0.02; // one value at an end with this many voxels is background or padding
static const double near_widths = 4;    // such a value stays in the window if it is within so many of its widths

const struct tally empty_tally = {.least = INFINITY, .greatest = -INFINITY};

struct census {
    struct tally tally;
    int first, last; // of the bins in use
    int64_t counts[BINS];
    float values[BINS]; // the greatest in each bin
};

#define WIDEN_RANGE(tally, type, voxels, count)                 \
    do {                                                        \
        const type *each = (voxels);                            \
        type least = each[0], greatest = each[0];               \
        for (int i = 0; i < (count); i++) {                     \
            least = each[i] < least ? each[i] : least;          \
            greatest = each[i] > greatest ? each[i] : greatest; \
        }                                                       \
        (tally)->least = fminf((tally)->least, least);          \
        (tally)->greatest = fmaxf((tally)->greatest, greatest); \
    } while (0)

// Turns a float's bits into an integer of the same order, and back.
static int32_t ordered(int32_t bits)
{
    return bits < 0 ? bits ^ INT32_MAX : bits;
}

// Compilers vectorise the comparing of integers, but not of floats.
static void widen_float_range(struct tally *tally, const char *voxels)
{
    enum { EXPONENT = 0x7f800000 };
    int32_t ends[2] = {EXPONENT, ordered(EXPONENT | INT32_MIN)};
    for (int i = 0; i < EXTENT_VOXELS; i++) {
        int32_t bits;
        memcpy(&bits, voxels + i * sizeof bits, sizeof bits);
        int32_t finite = -((bits & EXPONENT) != EXPONENT), key = ordered(bits) & finite;
        int32_t low = key | (INT32_MAX & ~finite), high = key | (INT32_MIN & ~finite);
        ends[0] = low < ends[0] ? low : ends[0];
        ends[1] = high > ends[1] ? high : ends[1];
    }
    float range[2];
    memcpy(range, (int32_t[]){ordered(ends[0]), ordered(ends[1])}, sizeof range);
    tally->least = fminf(tally->least, range[0]);
    tally->greatest = fmaxf(tally->greatest, range[1]);
}

static void widen_range(struct tally *tally, enum sample_type type, const void *voxels)
{
    if (type == SAMPLE_FLOAT32)
        widen_float_range(tally, voxels);
    else if (type == SAMPLE_INT16)
        WIDEN_RANGE(tally, int16_t, voxels, EXTENT_VOXELS);
    else if (type == SAMPLE_UINT16)
        WIDEN_RANGE(tally, uint16_t, voxels, EXTENT_VOXELS);
    else
        WIDEN_RANGE(tally, uint8_t, voxels, EXTENT_VOXELS * sample_channels(type));
}

static int sampling_step(const struct layout *layout)
{
    double step = (double)layout->size[0] * layout->size[1] * layout->size[2] * layout->times / ENOUGH_SAMPLES;
    return step < SPARSEST_SAMPLING ? (int)step | 1 : SPARSEST_SAMPLING;
}

int tally_extent(struct tally *tally, const struct layout *layout, struct extent extent, const void *voxels,
                 float samples[MOST_SAMPLES])
{
    enum sample_type type = layout->type;
    widen_range(tally, type, voxels);
    int own[3], count = 0, step = sampling_step(layout), channels = sample_channels(type);
    for (int axis = 0; axis < 3; axis++)
        own[axis] = MIN(extent_pitch[axis], layout->size[axis] - extent.at[axis] * extent_pitch[axis]);
    for (int i = (int)(layout_extent_number(layout, extent) % step); i < EXTENT_VOXELS; i += step) {
        if (i % EXTENT_X >= own[0] || i / EXTENT_X % EXTENT_Y >= own[1] || i / (EXTENT_X * EXTENT_Y) >= own[2])
            continue;
        float value = sample_at(type, voxels, channels == 1 ? i : 3 * i + count % 3);
        if (isfinite(value))
            samples[count++] = value;
        if (value == 0 || channels > 1)
            continue;
        tally->has_non_label |= !isfinite(value) || value != floorf(value);
        tally->marked++;
        tally->flat += value == sample_at(type, voxels, i + 1) && value == sample_at(type, voxels, i + EXTENT_X) &&
                       value == sample_at(type, voxels, i + EXTENT_X * EXTENT_Y);
    }
    return count;
}

struct census *census_create(void)
{
    struct census *census = calloc(1, sizeof *census);
    if (census) {
        census->tally = empty_tally;
        census->first = BINS;
    }
    return census;
}

void census_add(struct census *census, const struct tally *tally, const float *samples, size_t count)
{
    struct tally *sum = &census->tally;
    *sum = (struct tally){fminf(sum->least, tally->least), fmaxf(sum->greatest, tally->greatest),
                          sum->marked + tally->marked, sum->flat + tally->flat,
                          sum->has_non_label || tally->has_non_label};
    for (size_t i = 0; i < count; i++) {
        float value = samples[i] + 0.0F; // no negative zero
        int32_t bits;
        memcpy(&bits, &value, sizeof bits);
        int bin = (int)(((uint32_t)ordered(bits) ^ 1U << 31) >> (32 - BIN_BITS));
        if (!census->counts[bin]++ || value > census->values[bin])
            census->values[bin] = value;
        census->first = MIN(census->first, bin);
        census->last = MAX(census->last, bin);
    }
}

static void scale_window(const struct meaning *meaning, double low, double high, double window[2])
{
    window[meaning->slope < 0] = low * meaning->slope + meaning->intercept;
    window[meaning->slope > 0] = high * meaning->slope + meaning->intercept;
}

void census_find_range(const struct census *census, struct meaning *meaning)
{
    bool any = census->tally.least <= census->tally.greatest;
    scale_window(meaning, any ? census->tally.least : 0, any ? census->tally.greatest : 0, meaning->range);
}

struct bins {
    int first, last;
};

static double count_in(const struct census *census, struct bins bins)
{
    int64_t count = 0;
    for (int bin = bins.first; bin <= bins.last; bin++)
        count += census->counts[bin];
    return (double)count;
}

// `bins` holds a sample.
static struct bins without_tails(const struct census *census, struct bins bins)
{
    double tail = floor(tail_share * count_in(census, bins));
    for (int64_t passed = 0; (double)(passed += census->counts[bins.first]) <= tail;)
        bins.first++;
    for (int64_t passed = 0; (double)(passed += census->counts[bins.last]) <= tail;)
        bins.last--;
    return bins;
}

// The subject may be a small part of the volume, so its tails are found again without the background.
static void find_contrast(const struct census *census, struct meaning *meaning)
{
    struct bins all = {census->first, census->last}, most = without_tails(census, all), subject = all;
    double spike = spike_share * count_in(census, all), low = census->values[most.first],
           high = census->values[most.last];
    bool low_spike = (double)census->counts[most.first] > spike;
    bool high_spike = (double)census->counts[most.last] > spike && most.last != most.first;
    subject.first = low_spike ? most.first + 1 : subject.first;
    subject.last = high_spike ? most.last - 1 : subject.last;
    if (count_in(census, subject) > 0) {
        subject = without_tails(census, subject);
        double from = census->values[subject.first], to = census->values[subject.last];
        if (high_spike && (from == to || high - to <= near_widths * (to - from)))
            to = high;
        if (low_spike && (from == to || (low == 0 && from <= near_widths * (to - from))))
            from = low;
        // A few stray values between two plateaus are not the subject.
        if (!(low_spike && high_spike) || count_in(census, subject) > tail_share * count_in(census, all)) {
            low = from;
            high = to;
        }
    }
    if (!(low < high))
        return;
    // People read these, so they keep three digits of the window's width.
    double *window = meaning->contrast;
    scale_window(meaning, low, high, window);
    double unit = pow(10, floor(log10(window[1] - window[0])) - 2);
    for (int end = 0; end < 2 && isnormal(unit); end++)
        window[end] = window[end] == floor(window[end]) ? window[end] : round(window[end] / unit) * unit;
}

static bool is_whole(double value)
{
    return value == floor(value);
}

void census_judge(const struct census *census, enum sample_type type, struct meaning *meaning)
{
    const struct tally *tally = &census->tally;
    memcpy(meaning->contrast, meaning->range, sizeof meaning->range);
    if (census->first <= census->last)
        find_contrast(census, meaning);
    int distinct = 0;
    for (int bin = census->first; bin <= census->last; bin++)
        distinct += census->counts[bin] > 0;
    bool whole = !tally->has_non_label && is_whole(meaning->range[0]) && is_whole(meaning->range[1]) &&
                 (distinct <= 2 || is_whole(meaning->slope));
    meaning->like_labels = type != SAMPLE_RGB && whole && meaning->range[0] >= 0 &&
                           (distinct <= FEW_LABELS || 3 * tally->flat >= tally->marked);
}
