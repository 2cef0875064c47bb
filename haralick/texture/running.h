// The full sweep's running matrix, and the innermost loops: those that add pairs to it, and the one that reads it.
//
// It is a rectangle with a row for each difference of levels and a column for the lower one. Column 0 takes the pairs
// with a masked voxel, and is never read. Most pairs of a smooth image fall in the first rows, and additions to one
// cell must wait for each other, so there those rows have a copy for each place in a group.
#pragma once

#include "lanes.h"

enum {
    GROUP = 4,                    // pairs are counted four at a time,
    CODED_ROWS = 64,              // after the codes of this many rows are found
    CODE_UNIT = sizeof(uint64_t), // a code is a cell's place in units of 8 bytes, which an x86 address can scale by
    CODE_SCALE = sizeof(lanes_t) / CODE_UNIT,
    SHARED_ROWS = 2,
    COPIED_ROWS = (GROUP - 1) * SHARED_ROWS,
};

#if COUNT_BITS == 16
typedef uint8_t voxel_t;
typedef uint16_t code_t;
enum { MOST_BAND_LEVELS = 120 }; // what such a code can reach
#else
typedef uint16_t voxel_t;
typedef uint32_t code_t;
enum { MOST_BAND_LEVELS = MOST_LEVELS };
#endif

enum { CODE_STEP = 32 / sizeof(voxel_t) };

struct running {
    lanes_t *slots;
    int pitch;
    bool has_copies;
    voxel_t copy_row[CODE_STEP]; // where the copy for each place begins
};

static int running_slots(struct band band)
{
    return (band.levels + 1 + COPIED_ROWS) * (band.levels + 1);
}

static struct running running_at(lanes_t *slots, struct band band, bool smooth)
{
    struct running running = {.slots = slots, .pitch = band.levels + 1, .has_copies = smooth};
    for (int x = 0; x < CODE_STEP && smooth; x++)
        running.copy_row[x] = x % GROUP ? running.pitch + (x % GROUP - 1) * SHARED_ROWS : 0;
    memset(slots, 0, running_slots(band) * sizeof *slots);
    return running;
}

static ALWAYS_INLINE lanes_t *running_diagonal(const struct running *running, int difference)
{
    return running->slots + difference * running->pitch + 1;
}

// The copies are clear already, having been gathered.
static void clear_running(const struct running *running, struct band band)
{
    for (int difference = 0; difference < band.diagonals; difference++)
        memset(running_diagonal(running, difference), 0, (band.levels - difference) * sizeof(lanes_t));
}

static void gather_copies(const struct running *running, struct band band)
{
    if (!running->has_copies)
        return;
    const int count = (int)smaller(SHARED_ROWS, band.diagonals) * running->pitch, next = SHARED_ROWS * running->pitch;
    lanes_t *restrict slots = running->slots, *restrict copies = slots + running->pitch * running->pitch;
    for (int slot = 0; slot < count; slot++) {
        slots[slot] += copies[slot] + copies[next + slot] + copies[2 * next + slot];
        copies[slot] = copies[next + slot] = copies[2 * next + slot] = (lanes_t){0};
    }
}

#if COUNT_BITS == 16 && defined(__AVX2__)
static ALWAYS_INLINE void find_codes(const struct running *running, const voxel_t *first, const voxel_t *second,
                                     code_t *codes)
{
    __m256i a = _mm256_loadu_si256((const __m256i *)first), b = _mm256_loadu_si256((const __m256i *)second);
    __m256i low = _mm256_min_epu8(a, b), row = _mm256_sub_epi8(_mm256_max_epu8(a, b), low);
    __m256i shared = _mm256_cmpgt_epi8(_mm256_set1_epi8(SHARED_ROWS), row);
    row = _mm256_add_epi8(row, _mm256_and_si256(shared, _mm256_loadu_si256((const __m256i *)running->copy_row)));
    __m256i weights = _mm256_set1_epi16((short)(running->pitch << 8 | 1));
    __m256i front = _mm256_maddubs_epi16(_mm256_unpacklo_epi8(low, row), weights);
    __m256i back = _mm256_maddubs_epi16(_mm256_unpackhi_epi8(low, row), weights);
    _mm256_store_si256((__m256i *)codes, _mm256_slli_epi16(front, __builtin_ctz(CODE_SCALE)));
    _mm256_store_si256((__m256i *)codes + 1, _mm256_slli_epi16(back, __builtin_ctz(CODE_SCALE)));
}

// Loads are what the loop waits for, so each takes two codes.
static ALWAYS_INLINE void load_codes(const code_t *codes, size_t group[GROUP])
{
    for (int k = 0; k < GROUP; k += 2) {
        uint32_t two;
        memcpy(&two, codes + k, sizeof two);
        group[k] = (uint16_t)two;
        group[k + 1] = two >> 16;
    }
}

// Unpacking swaps the second eight codes with the third.
static ALWAYS_INLINE int code_position(int place)
{
    return (place & 7) | (place & 8) << 1 | (place & 16) >> 1;
}
#else
static ALWAYS_INLINE void find_codes(const struct running *running, const voxel_t *restrict a,
                                     const voxel_t *restrict b, code_t *restrict codes)
{
    const code_t pitch = running->pitch * CODE_SCALE;
#pragma GCC unroll 1
    for (int x = 0; x < CODE_STEP; x++) {
        voxel_t low = a[x] < b[x] ? a[x] : b[x], high = a[x] < b[x] ? b[x] : a[x], row = high - low;
        row += running->copy_row[x] & -(row < SHARED_ROWS);
        codes[x] = row * pitch + low * CODE_SCALE;
    }
}

static ALWAYS_INLINE void load_codes(const code_t *codes, size_t group[GROUP])
{
    for (int k = 0; k < GROUP; k++)
        group[k] = codes[k];
}

static ALWAYS_INLINE int code_position(int place)
{
    return place;
}
#endif

static ALWAYS_INLINE void add_run(void *to, const void *from, size_t code, const lanes_t *run)
{
    *(lanes_t *)((uint64_t *)to + code) = *(const lanes_t *)((const uint64_t *)from + code) + *run;
}

// Counts one group of places in each of `rows` rows.
static ALWAYS_INLINE void add_runs(const struct running *running, const code_t *codes, int rows, const lanes_t *runs)
{
    const lanes_t first = runs[0], second = runs[1], third = runs[2], fourth = runs[3];
    void *to = running->slots, *from = disguised(to);
#pragma GCC unroll 2
    for (const code_t *end = codes + rows * CODE_STEP; codes < end; codes += CODE_STEP) {
        size_t group[GROUP];
        load_codes(codes, group);
        add_run(to, from, group[0], &first);
        add_run(to, from, group[1], &second);
        add_run(to, from, group[2], &third);
        add_run(to, from, group[3], &fourth);
    }
}

// Where a matrix comes from besides the running one, and where it goes. The first two may be NULL.
struct streams {
    const lanes_t *snapshot; // negated
    lanes_t *line, *out;
    bool add_to_out;
};

static ALWAYS_INLINE void finish_cell(struct streams streams, int cell, lanes_t *counts)
{
    if (streams.snapshot)
        *counts += streams.snapshot[cell];
    if (streams.line)
        streams.line[cell] = *counts += streams.line[cell];
    if (streams.add_to_out)
        *counts += streams.out[cell];
    streams.out[cell] = *counts;
}

// The tally is taken in the same loop, while that waits for memory.
static ALWAYS_INLINE void finish_cells(const struct running *matrix, struct band band, struct streams streams,
                                       struct tally *tally)
{
    struct squares squares = {0};
    memset(tally->by_sum, 0, (2 * band.levels - 1) * sizeof(lanes_t));
    for (int difference = 0, cell = 0; difference < band.diagonals; difference++) {
        const lanes_t *running = running_diagonal(matrix, difference);
        lanes_t *by_sum = tally->by_sum + difference, total = {0};
        int end = cell + band.levels - difference;
        for (; cell + 1 < end; cell += 2, running += 2, by_sum += 4) {
            lanes_t first = running[0], second = running[1];
            finish_cell(streams, cell, &first);
            finish_cell(streams, cell + 1, &second);
            total += first + second;
            by_sum[0] += first;
            by_sum[2] += second;
            add_squares(&squares, &first, &second);
        }
        if (cell < end) {
            lanes_t last = *running, none = {0};
            finish_cell(streams, cell++, &last);
            total += last;
            *by_sum += last;
            add_squares(&squares, &last, &none);
        }
        tally->by_difference[difference] = total;
        if (difference == 0)
            tally->on_diagonal = squares;
    }
    tally->all = squares;
}
