// Trilinear resampling with AVX2, eight points at a time, for CPUs that have it.
#include "kernels.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define AVX2_INLINE static inline __attribute__((always_inline)) AVX2

enum { ROW = EXTENT_X, SECTION = EXTENT_X * EXTENT_Y };

AVX2_INLINE __m256i coordinates(const struct points *points, int axis, int first)
{
    __m256i at = _mm256_load_si256((const __m256i *)&points->along[axis][first]);
    return _mm256_min_epi32(_mm256_max_epi32(at, _mm256_setzero_si256()), _mm256_set1_epi32(last_coordinate(axis)));
}

// The first of the eight voxels around each point.
AVX2_INLINE __m256i cells(const struct points *points, int first)
{
    _Static_assert(ROW == 1 << 5 && SECTION == 1 << 10, "the shifts below multiply by these");
    __m256i x = _mm256_srli_epi32(coordinates(points, 0, first), FRACTION_BITS);
    __m256i y = _mm256_srli_epi32(coordinates(points, 1, first), FRACTION_BITS);
    __m256i z = _mm256_srli_epi32(coordinates(points, 2, first), FRACTION_BITS);
    return _mm256_add_epi32(x, _mm256_add_epi32(_mm256_slli_epi32(y, 5), _mm256_slli_epi32(z, 10)));
}

AVX2_INLINE __m256 shares(const struct points *points, int axis, int first)
{
    __m256i fraction = _mm256_and_si256(coordinates(points, axis, first), _mm256_set1_epi32(FRACTION_MASK));
    return _mm256_mul_ps(_mm256_cvtepi32_ps(fraction), _mm256_set1_ps(1.0F / (1 << FRACTION_BITS)));
}

// A cached extent is seldom in the CPU's caches, so voxels are asked for this many points before their turn.
enum { AHEAD = 32 };

AVX2_INLINE void ask_for(const char *voxels, int voxel_bytes, const int32_t offsets[LANES])
{
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++) {
        __builtin_prefetch(voxels + offsets[i]);
        __builtin_prefetch(voxels + offsets[i] + ROW * voxel_bytes);
        __builtin_prefetch(voxels + offsets[i] + SECTION * voxel_bytes);
        __builtin_prefetch(voxels + offsets[i] + (SECTION + ROW) * voxel_bytes);
    }
}

// Finds each point's cell in bytes.
AVX2_INLINE void locate(const struct points *points, const char *voxels, int voxel_bytes, int32_t offsets[BATCH])
{
    for (int i = 0; i < points->count; i += LANES) {
        _mm256_store_si256((__m256i *)&offsets[i],
                           _mm256_mullo_epi32(cells(points, i), _mm256_set1_epi32(voxel_bytes)));
        if (i < AHEAD)
            ask_for(voxels, voxel_bytes, &offsets[i]);
    }
}

// Packs four vectors of levels into bytes, half by half. Negative levels become 0.
AVX2_INLINE __m256i pack_bytes(__m256i a, __m256i b, __m256i c, __m256i d)
{
    return _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
}

AVX2_INLINE __m256i levels(__m256 values, __m256 black, __m256 gain)
{
    __m256 level = _mm256_fmadd_ps(_mm256_sub_ps(values, black), gain, _mm256_set1_ps(0.5F));
    return _mm256_cvttps_epi32(_mm256_min_ps(_mm256_set1_ps(255), level));
}

AVX2_INLINE __m256 mix(__m256 from, __m256 to, __m256 share)
{
    return _mm256_fmadd_ps(_mm256_sub_ps(to, from), share, from);
}

// Grey: interpolates along x. Two neighbouring integer voxels come with one load.
AVX2_INLINE __m256 grey_edge(enum sample_type type, const char *voxels, __m256i offsets, __m256 share)
{
    __m256i pair = _mm256_i32gather_epi32((const int *)voxels, offsets, 1), left, right;
    if (type == SAMPLE_FLOAT32)
        return mix(_mm256_castsi256_ps(pair), _mm256_i32gather_ps((const float *)voxels + 1, offsets, 1), share);
    if (type == SAMPLE_INT16) {
        left = _mm256_srai_epi32(_mm256_slli_epi32(pair, 16), 16);
        right = _mm256_srai_epi32(pair, 16);
    } else {
        int bits = 8 * sample_bytes(type);
        __m256i mask = _mm256_set1_epi32((1 << bits) - 1);
        left = _mm256_and_si256(pair, mask);
        right = _mm256_and_si256(_mm256_srli_epi32(pair, bits), mask);
    }
    return mix(_mm256_cvtepi32_ps(left), _mm256_cvtepi32_ps(right), share);
}

AVX2_INLINE __m256 grey_face(enum sample_type type, const char *voxels, __m256i offsets, __m256 x, __m256 y)
{
    return mix(grey_edge(type, voxels, offsets, x), grey_edge(type, voxels + ROW * sample_bytes(type), offsets, x), y);
}

AVX2_INLINE bool any_not_finite(__m256 values)
{
    return _mm256_movemask_ps(_mm256_cmp_ps(values, _mm256_mul_ps(values, _mm256_setzero_ps()), _CMP_UNORD_Q));
}

AVX2_INLINE void grey_as(enum sample_type type, const struct points *points, const struct rendering *rendering,
                         const char *voxels, uint8_t *pixels)
{
    _Alignas(32) int32_t offsets[BATCH];
    locate(points, voxels, sample_bytes(type), offsets);
    __m256 black = _mm256_set1_ps(rendering->black), gain = _mm256_set1_ps(rendering->gain);
    for (int i = 0; i < points->count; i += LANES) {
        if (i + AHEAD < points->count)
            ask_for(voxels, sample_bytes(type), &offsets[i + AHEAD]);
        __m256i at = _mm256_load_si256((const __m256i *)&offsets[i]);
        __m256 x = shares(points, 0, i), y = shares(points, 1, i);
        __m256 near = grey_face(type, voxels, at, x, y);
        __m256 far = grey_face(type, voxels + SECTION * sample_bytes(type), at, x, y);
        __m256 values = mix(near, far, shares(points, 2, i));
        if (type == SAMPLE_FLOAT32 && any_not_finite(values)) {
            portable_kernel(points, rendering, voxels, pixels);
            return;
        }
        __m256i level = levels(values, black, gain);
        if (rendering->pixel == PIXEL_SHADE) {
            level = _mm256_add_epi32(_mm256_max_epi32(level, _mm256_setzero_si256()), _mm256_set1_epi32(1));
            _mm256_storeu_si256((__m256i *)&pixels[4 * i], level);
            continue;
        }
        __m256i bytes = pack_bytes(level, level, level, level);
        _mm_storel_epi64((__m128i *)&pixels[i],
                         _mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
    }
}

AVX2 static void grey_kernel(const struct points *points, const struct rendering *rendering, const void *voxels,
                             uint8_t *pixels)
{
    if (rendering->type == SAMPLE_UINT8)
        grey_as(SAMPLE_UINT8, points, rendering, voxels, pixels);
    else if (rendering->type == SAMPLE_UINT16)
        grey_as(SAMPLE_UINT16, points, rendering, voxels, pixels);
    else if (rendering->type == SAMPLE_INT16)
        grey_as(SAMPLE_INT16, points, rendering, voxels, pixels);
    else
        grey_as(SAMPLE_FLOAT32, points, rendering, voxels, pixels);
}

// RGB: each of the cell's four edges along x has a pair of 16-bit weights, and one multiply-add applies them to all
// three channels of two points. The eight weights add up to exactly 1, so flat colour stays as it is.
enum { WEIGHT_BITS = 14 };

// The weights are good to 2^-15 each. Past this gain their error could reach half a level.
static const float most_colour_gain = 8;

AVX2_INLINE __m256i weight_shares(const struct points *points, int axis, int first)
{
    __m256i fraction = _mm256_srli_epi32(coordinates(points, axis, first), FRACTION_BITS - 15);
    return _mm256_and_si256(fraction, _mm256_set1_epi32(0x7fff));
}

AVX2_INLINE void divide_weight(__m256i weight, __m256i share, __m256i *near, __m256i *far)
{
    *far = _mm256_mulhrs_epi16(weight, share);
    *near = _mm256_sub_epi32(weight, *far);
}

AVX2_INLINE void edge_weights(const struct points *points, int first, __m256i pairs[4])
{
    __m256i x = weight_shares(points, 0, first), y = weight_shares(points, 1, first), near, far, left, right;
    divide_weight(_mm256_set1_epi32(1 << WEIGHT_BITS), weight_shares(points, 2, first), &near, &far);
    divide_weight(near, y, &pairs[0], &pairs[1]);
    divide_weight(far, y, &pairs[2], &pairs[3]);
#pragma GCC unroll 4
    for (int edge = 0; edge < 4; edge++) {
        divide_weight(pairs[edge], x, &left, &right);
        pairs[edge] = _mm256_or_si256(left, _mm256_slli_epi32(right, 16));
    }
}

// The weighted channels of points `lane` and `lane` + 4.
AVX2_INLINE __m256i colour_sums(const char *voxels, const int32_t *offsets, const __m256i pairs[4], int lane)
{
    const __m256i by_channel =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
    const __m256i this_lane = _mm256_set1_epi32(0x03020100 + 0x04040404 * lane);
    const char *low = voxels + offsets[lane], *high = voxels + offsets[lane + 4];
    __m256i sums = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (int edge = 0; edge < 4; edge++) {
        int step = 3 * (edge % 2 * ROW + edge / 2 * SECTION);
        __m256i ends = _mm256_loadu2_m128i((const __m128i_u *)(high + step), (const __m128i_u *)(low + step));
        __m256i weights = _mm256_shuffle_epi8(pairs[edge], this_lane);
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_shuffle_epi8(ends, by_channel), weights));
    }
    return sums;
}

AVX2 static void colour_kernel(const struct points *points, const struct rendering *rendering, const void *voxels,
                               uint8_t *pixels)
{
    const __m256i without_gaps =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
    __m256 black = _mm256_set1_ps(rendering->black * (1 << WEIGHT_BITS));
    __m256 gain = _mm256_set1_ps(rendering->gain / (1 << WEIGHT_BITS));
    const __m256i half = _mm256_set1_epi32(1 << (WEIGHT_BITS - 1));
    bool unchanged = rendering->black == 0 && rendering->gain == 1;
    _Alignas(32) int32_t offsets[BATCH];
    locate(points, voxels, 3, offsets);
    for (int i = 0; i < points->count; i += LANES) {
        if (i + AHEAD < points->count)
            ask_for(voxels, 3, &offsets[i + AHEAD]);
        __m256i pairs[4], level[4];
        edge_weights(points, i, pairs);
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            __m256i sums = colour_sums(voxels, &offsets[i], pairs, lane);
            level[lane] = unchanged ? _mm256_srli_epi32(_mm256_add_epi32(sums, half), WEIGHT_BITS)
                                    : levels(_mm256_cvtepi32_ps(sums), black, gain);
        }
        __m256i bytes = _mm256_shuffle_epi8(pack_bytes(level[0], level[1], level[2], level[3]), without_gaps);
        _mm_storeu_si128((__m128i *)&pixels[3 * i], _mm256_castsi256_si128(bytes));
        _mm_storeu_si128((__m128i *)&pixels[3 * i + 12], _mm256_extracti128_si256(bytes, 1));
    }
}

kernel *vector_kernel_for(const struct rendering *rendering)
{
    if (rendering->nearest || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return NULL;
    if (rendering->type != SAMPLE_RGB)
        return grey_kernel;
    return rendering->gain <= most_colour_gain && rendering->gain >= -most_colour_gain ? colour_kernel : NULL;
}

#else

kernel *vector_kernel_for(const struct rendering *rendering)
{
    (void)rendering;
    return NULL;
}

#endif
