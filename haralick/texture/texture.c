// Chooses the sweep for a chunk, and packs and unpacks matrices.
//
// A packed matrix begins with its window's number. A full one goes on with the triangle's counts, row by row. A sparse
// one goes on with a number of words, each low << 24 | high << 16 | count; a count above 16 bits takes several.
#include "texture.h"

#include "collector.h"

#include <stdlib.h>
#include <string.h>

static const struct full_sweep *full_sweep(bool wide)
{
#if defined(__x86_64__)
    const char *choice = getenv("HARALICK_VECTORS");
    if (__builtin_cpu_supports("avx2") && !(choice && strcmp(choice, "portable") == 0))
        return wide ? &full_sweep_32_avx2 : &full_sweep_16_avx2;
#endif
    return wide ? &full_sweep_32 : &full_sweep_16;
}

static bool run_sweep(const struct sweep *sweep, enum matrix_form form, struct band band, struct scratch scratch)
{
    double single = single_sweep_cost(sweep, scratch.bytes), sparse = sparse_sweep_cost(sweep);
    double limit = form == MATRIX_FULL ? INFINITY : fmin(single, sparse);
    for (int wide = 0; wide < 2 && form != MATRIX_SPARSE; wide++)
        if (full_sweep(wide)->cost(sweep, band, scratch.bytes) < limit)
            return full_sweep(wide)->run(sweep, band, scratch.memory, scratch.bytes);
    if (isinf(single) || (single > sparse && form != MATRIX_SPARSE))
        return sweep_sparse(sweep);
    sweep_single(sweep, scratch.memory);
    return true;
}

static bool sweep_chunk(const struct collector *collector, enum matrix_form form, const struct chunk *chunk,
                        struct scratch scratch, struct receiver *receiver)
{
    const struct analysis *analysis = collector->analysis;
    struct sweep sweep = {.voxels = chunk->voxels,
                          .terms = collector->terms,
                          .cells = collector->cells,
                          .mcc = collector->mcc,
                          .receiver = receiver};
    for (int axis = 0; axis < AXES; axis++) {
        sweep.window[axis] = analysis->window[axis];
        sweep.windows[axis] = chunk->windows[axis];
        sweep.size[axis] = chunk->windows[axis] + analysis->window[axis] - 1;
    }
    int64_t stride[AXES];
    strides_of(sweep.size, stride);
    for (int matrix = 0, count = matrix_count(analysis); matrix < count; matrix++) {
        sweep.directions = matrix_directions(analysis, matrix);
        struct band band = band_of(sweep.voxels, sweep.size, stride, &sweep.directions);
        if (band.levels && !run_sweep(&sweep, form, band, scratch))
            return false;
    }
    return true;
}

static bool has_masked_centre(const struct analysis *analysis, const struct chunk *chunk, int64_t window)
{
    int64_t at = 0, stride = 1;
    for (int axis = 0; axis < AXES; window /= chunk->windows[axis++]) {
        at += (window % chunk->windows[axis] + window_centre(analysis, axis)) * stride;
        stride *= chunk->windows[axis] + analysis->window[axis] - 1;
    }
    return chunk->voxels[at] == MASKED;
}

static void blank_masked_centres(const struct analysis *analysis, const struct chunk *chunk, float *maps)
{
    for (int64_t window = 0, windows = volume_of(chunk->windows); window < windows; window++)
        if (has_masked_centre(analysis, chunk, window))
            for (int nth = 0; nth < feature_count(analysis); nth++)
                maps[nth * windows + window] = NAN;
}

bool texture_features(const struct analysis *analysis, enum matrix_form form, const struct chunk *chunk,
                      struct scratch scratch, float *maps)
{
    struct collector collector;
    bool done = collector_begin(&collector, analysis, volume_of(chunk->windows), maps) &&
                sweep_chunk(&collector, form, chunk, scratch, &collector.receiver);
    collector_end(&collector);
    if (analysis->centred)
        blank_masked_centres(analysis, chunk, maps);
    return done;
}

struct packer {
    struct receiver receiver;
    const struct analysis *analysis;
    const struct chunk *chunk;
    enum matrix_form form;
    uint32_t *words;
    word_sink *sink;
    void *context;
};

static void pack_full(const struct packer *packer, int64_t window, const struct cell *cells, size_t count)
{
    uint32_t *counts = packer->words + 1;
    packer->words[0] = (uint32_t)window;
    memset(counts, 0, triangle_cells(packer->analysis->levels) * sizeof *counts);
    for (const struct cell *cell = cells; cell < cells + count; cell++)
        counts[triangle_cells(cell->high) + cell->low] = (uint32_t)cell->pairs;
    packer->sink(packer->context, packer->words, 1 + triangle_cells(packer->analysis->levels));
}

static void pack_sparse(const struct packer *packer, int64_t window, const struct cell *cells, size_t count)
{
    uint32_t *words = packer->words, used = 2;
    for (const struct cell *cell = cells; cell < cells + count; cell++)
        for (int64_t rest = (int64_t)cell->pairs; rest > 0; rest -= UINT16_MAX)
            words[used++] = (uint32_t)cell->low << 24 | cell->high << 16 | (uint32_t)smaller(rest, UINT16_MAX);
    words[0] = (uint32_t)window;
    words[1] = used - 2;
    packer->sink(packer->context, words, used);
}

static void pack(struct receiver *receiver, int64_t window, const struct cell *cells, size_t count)
{
    const struct packer *packer = (struct packer *)receiver;
    if (!packer->analysis->centred || !has_masked_centre(packer->analysis, packer->chunk, window))
        (packer->form == MATRIX_FULL ? pack_full : pack_sparse)(packer, window, cells, count);
}

static int64_t most_matrix_words(const struct analysis *analysis, enum matrix_form form)
{
    int64_t cells = (int64_t)triangle_cells(analysis->levels), pairs = (int64_t)most_matrix_pairs(analysis);
    return form == MATRIX_FULL ? 1 + cells : 2 + smaller(cells, pairs) + pairs / UINT16_MAX;
}

int64_t most_packed_words(const struct analysis *analysis, enum matrix_form form)
{
    return matrix_count(analysis) * most_matrix_words(analysis, form);
}

bool texture_matrices(const struct analysis *analysis, enum matrix_form form, const struct chunk *chunk,
                      struct scratch scratch, word_sink *sink, void *context)
{
    struct analysis counting = *analysis;
    counting.features = 0;
    struct packer packer = {.receiver.matrix = pack,
                            .analysis = analysis,
                            .chunk = chunk,
                            .form = form,
                            .words = malloc(most_matrix_words(analysis, form) * sizeof(uint32_t)),
                            .sink = sink,
                            .context = context};
    struct collector collector;
    bool done = collector_begin(&collector, &counting, 0, NULL) && packer.words &&
                sweep_chunk(&collector, MATRIX_AUTOMATIC, chunk, scratch, &packer.receiver);
    collector_end(&collector);
    free(packer.words);
    return done;
}

// Both move `*words` past the matrix, and return its number of cells.
static size_t unpack_full(const uint32_t **words, int levels, struct cell *cells)
{
    size_t count = 0;
    for (int high = 0; high < levels; high++)
        for (int low = 0; low <= high; low++) {
            cells[count] = (struct cell){low, high, *(*words)++};
            count += cells[count].pairs != 0;
        }
    return count;
}

static size_t unpack_sparse(const uint32_t **words, struct cell *cells)
{
    const uint32_t *first = *words + 1, *end = first + **words;
    size_t count = 0;
    for (const uint32_t *word = first; word < end; word++)
        if (word > first && word[0] >> 16 == word[-1] >> 16)
            cells[count - 1].pairs += (uint16_t)*word;
        else
            cells[count++] = (struct cell){*word >> 24, (uint8_t)(*word >> 16), (uint16_t)*word};
    *words = end;
    return count;
}

bool texture_parameters(const struct analysis *analysis, enum matrix_form form, const uint32_t *words, size_t count,
                        int64_t windows, float *maps)
{
    struct collector collector;
    bool ready = collector_begin(&collector, analysis, windows, maps);
    for (const uint32_t *at = words; ready && (size_t)(at - words) < count;) {
        int64_t window = *at++;
        size_t cells = form == MATRIX_FULL ? unpack_full(&at, analysis->levels, collector.cells)
                                           : unpack_sparse(&at, collector.cells);
        collector.receiver.matrix(&collector.receiver, window, collector.cells, cells);
    }
    collector_end(&collector);
    return ready;
}

int64_t texture_working_bytes(const struct analysis *analysis, const int64_t windows[AXES])
{
    const int64_t *window = analysis->window;
    int64_t tile = (window[0] + 20) * (int64_t)sizeof(level_t);
    for (int axis = 1; axis < AXES; axis++)
        tile *= windows[axis] + window[axis] - 1;
    int64_t rows = 2400 * (window[2] + 1) * (window[3] + 1) + 130 * window[0];
    int64_t matrices = (int64_t)(mcc_bytes(analysis->levels) + 32 * triangle_cells(analysis->levels));
    int64_t totals = analysis->average ? (feature_count(analysis) + 1) * volume_of(windows) * 8 : 0;
    int64_t terms = smaller(MOST_TERMS_BYTES, 16 * (int64_t)most_matrix_pairs(analysis));
    return tile + rows + matrices + totals + terms + (160 << 10);
}

int64_t texture_scratch_bytes(const struct analysis *analysis, const int64_t windows[AXES])
{
    const int64_t *window = analysis->window, cache_bytes = 18 << 20, vector_bytes = 32;
    int64_t lines = (window[2] > 1 ? 4 : 0) + (window[3] > 1 ? windows[2] : 0);
    int64_t matrices = 4 + window[1] + lines * windows[1];
    int64_t faces =
        analysis->average ? (256 + window[0]) * (window[1] + 1) * (window[2] * window[3] + 8) : 0; // of single.c
    return smaller(cache_bytes,
                   (matrices * (int64_t)triangle_cells(analysis->levels) + 2048) * vector_bytes + 4 * faces);
}
