// From sums and matrices to feature maps.
#include "collector.h"

#include "vectorised.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

VECTORISED static void store(const struct collector *collector, int64_t window, int first, int count,
                             double values[restrict FEATURES][BATCH])
{
    int features = feature_count(collector->analysis);
    for (int f = 0; f < features && !collector->totals; f++) {
        float *map = collector->maps + f * collector->windows + window;
        for (int k = 0; k < count; k++)
            map[k] = (float)values[f][first + k];
    }
    for (int f = 0; f <= features && collector->totals; f++) {
        double *total = collector->totals + f * collector->windows + window;
        const double *value = values[f < features ? f : 0] + first;
        for (int k = 0; k < count; k++)
            total[k] += isnan(value[k]) ? 0 : f < features ? value[k] : 1;
    }
}

static void finish_waiting(struct collector *collector)
{
    double values[FEATURES][BATCH];
    if (!collector->waiting_count)
        return;
    if (collector->mcc)
        mcc_finish(collector->mcc);
    features_of_sums(collector->analysis, collector->terms, &collector->waiting, collector->waiting_count, values);
    for (int k = 0; k < collector->waiting_count; k++)
        store(collector, collector->waiting_windows[k], k, 1, values);
    collector->waiting_count = 0;
}

static void collect_sums(struct receiver *receiver, int64_t window, int count, const struct sums *sums)
{
    struct collector *collector = (struct collector *)receiver;
    double values[FEATURES][BATCH];
    finish_waiting(collector); // a window's matrices must be added up in one order
    features_of_sums(collector->analysis, collector->terms, sums, count, values);
    store(collector, window, 0, count, values);
}

static void collect_matrix(struct receiver *receiver, int64_t window, const struct cell *cells, size_t count)
{
    struct collector *collector = (struct collector *)receiver;
    int k = collector->waiting_count++;
    collector->waiting_windows[k] = window;
    sums_of_matrix(collector->terms, cells, count, &collector->waiting, k);
    if (collector->mcc)
        mcc_add(collector->mcc, cells, count, &collector->waiting.mcc[k]);
    if (collector->waiting_count == BATCH)
        finish_waiting(collector);
}

// They are new for each chunk, and huge pages save most of the faults.
static double *new_totals(size_t count)
{
    enum { HUGE_PAGE = 2 << 20 };
    void *totals;
    size_t bytes = count * sizeof(double);
    if (posix_memalign(&totals, bytes < HUGE_PAGE ? sizeof(void *) : HUGE_PAGE, bytes) != 0)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(totals, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return memset(totals, 0, bytes);
}

bool collector_begin(struct collector *collector, const struct analysis *analysis, int64_t windows, float *maps)
{
    int features = feature_count(analysis);
    bool adds_up = windows && (analysis->average || !maps);
    *collector = (struct collector){
        .receiver = {collect_sums, collect_matrix},
        .analysis = analysis,
        .terms = terms_new(analysis),
        .windows = windows,
        .maps = maps,
        .totals = adds_up ? new_totals((features + 1) * windows) : NULL,
        .mcc = wants(analysis, MCC) ? mcc_new(analysis->levels) : NULL,
        .cells = malloc((triangle_cells(analysis->levels) + 1) * sizeof(struct cell)),
    };
    for (int64_t k = 0; !adds_up && k < features * windows; k++)
        maps[k] = NAN;
    return collector->terms && collector->cells && (collector->mcc || !wants(analysis, MCC)) &&
           (collector->totals || !adds_up);
}

static double mean(double total, double matrices)
{
    return matrices > 0 ? total / matrices : NAN;
}

double collector_mean(struct collector *collector, int nth, int64_t window)
{
    finish_waiting(collector);
    const double *totals = collector->totals + window;
    return mean(totals[nth * collector->windows], totals[feature_count(collector->analysis) * collector->windows]);
}

void collector_end(struct collector *collector)
{
    finish_waiting(collector);
    int features = feature_count(collector->analysis);
    int64_t windows = collector->windows;
    const double *totals = collector->totals;
    for (int f = 0; f < features && totals && collector->maps; f++)
        for (int64_t k = 0; k < windows; k++)
            collector->maps[f * windows + k] = (float)mean(totals[f * windows + k], totals[features * windows + k]);
    free(collector->terms);
    free(collector->totals);
    free(collector->mcc);
    free(collector->cells);
}
