// Chooses the sizes of blocks and chunks, and how many are under way, from a model of time and one of memory.
#include "plan.h"

#include "texture/whole.h"

#include <inttypes.h>
#include <string.h>

enum {
    MIB = 1 << 20,
    THREAD_BYTES = MIB / 2, // a stack, and a reader's buffers
    VECTOR_WINDOWS = 16,    // the full sweep takes this many along x at once
    BLOCK_WIDTH = 2048,     // rows of this many windows are long enough to read and write well
    SMALL_CHUNK = 8192,     // below this many windows, the overlap costs more than narrow blocks do
};

bool choose_bins(struct settings *settings, struct range found, struct problem *problem)
{
    struct binning *binning = &settings->binning;
    bool given = binning->range.low <= binning->range.high;
    double width = binning->width, keep = settings->selection.keep.low;
    if (!given)
        binning->range = found;
    if (!width)
        return true;
    if (!given)
        binning->range.low = isfinite(keep) ? keep : floor(found.low / width) * width;
    double span = fmax(fmin(found.high, binning->range.high) - binning->range.low, 0), levels = floor(span / width) + 1;
    int most = settings->analysis.whole ? MOST_TABLE_LEVELS : MOST_LEVELS;
    if (!(levels <= most) || !isfinite(binning->range.low))
        return problem_set(problem,
                           "--bin-width %g gives %.0f levels from %g to %g, and the most is %d: widen the bins, "
                           "or leave values out with --keep",
                           width, levels, binning->range.low, binning->range.low + span, most);
    binning->levels = settings->analysis.levels = (int)levels;
    return true;
}

int64_t block_count(const struct plan *plan)
{
    return box_count(plan->active.size, plan->block);
}

struct volume_box nth_block(const struct plan *plan, int64_t nth)
{
    return nth_box(&plan->active, plan->block, nth);
}

const int64_t *map_size(const struct plan *plan)
{
    return plan->settings.analysis.centred ? plan->size : plan->grid;
}

struct volume_box place_in_map(const struct plan *plan, const struct volume_box *windows)
{
    struct volume_box box = *windows;
    for (int axis = 0; axis < AXES && plan->settings.analysis.centred; axis++)
        box.start[axis] += window_centre(&plan->settings.analysis, axis);
    return box;
}

struct volume_box voxels_under(const struct plan *plan, const struct volume_box *windows)
{
    struct volume_box box = *windows;
    const struct volume_box all = plan->settings.analysis.whole ? plan->region : box_of_size(plan->size);
    for (int axis = 0; axis < AXES; axis++)
        box.size[axis] =
            smaller(box.size[axis] + plan->overlap[axis], all.start[axis] + all.size[axis] - box.start[axis]);
    return box;
}

struct plan survey_plan(const struct plan *plan)
{
    struct plan survey = *plan;
    for (int axis = 0; axis < AXES; axis++) {
        survey.grid[axis] = plan->size[axis];
        survey.overlap[axis] = 0;
    }
    survey.active = plan->region;
    contiguous_step(plan->region.size, 4 << 20, survey.block);
    return survey;
}

static double level_bytes(const struct plan *plan, const int64_t windows[AXES])
{
    struct volume_box box = plan->active;
    memcpy(box.size, windows, sizeof box.size);
    return (double)volume_of(voxels_under(plan, &box).size) * sizeof(level_t);
}

static double result_bytes(const struct plan *plan, const int64_t windows[AXES])
{
    const struct analysis *analysis = &plan->settings.analysis;
    if (plan->settings.analysis.whole)
        return (double)whole_counts_length(analysis) * sizeof(uint64_t);
    return (double)volume_of(windows) * feature_count(analysis) * sizeof(float);
}

static double packed_bytes_per_window(const struct settings *settings)
{
    bool packs = settings->split && !settings->analysis.whole;
    return packs ? (double)most_packed_words(&settings->analysis, settings->form) * sizeof(uint32_t) : 0;
}

static double memory_needed(const struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    // Voxels are held as the readers' pieces and again stitched; a growing array may be held three times over.
    double block = 2 * level_bytes(plan, plan->block);
    block += settings->format == FORMAT_UNSTITCHED && !settings->analysis.whole ? 0 : result_bytes(plan, plan->block);
    double chunk = level_bytes(plan, plan->chunk) + result_bytes(plan, plan->chunk) +
                   3 * packed_bytes_per_window(settings) * (double)volume_of(plan->chunk);
    double chunks = (double)smaller(plan->chunks_in_flight, box_count(plan->block, plan->chunk));
    double blocks = (double)smaller(plan->blocks_in_flight, block_count(plan));
    double working = settings->analysis.whole ? result_bytes(plan, plan->grid) + 2 * MIB +
                                                    48 * (double)triangle_cells(settings->analysis.levels)
                                              : fmin(blocks * chunks, plan->workers * (1 + settings->split)) *
                                                    (double)texture_working_bytes(&settings->analysis, plan->chunk);
    return PROGRAM_BYTES + (double)THREAD_BYTES * (plan->readers + plan->workers) +
           (double)plan->scratch_bytes * plan->workers + working + blocks * (block + chunks * chunk);
}

// The work for each window, against that in an endless chunk, if a chunk has `length` windows along `axis`.
static double overhead(const struct plan *plan, int axis, int64_t length)
{
    static const double weight_of_overlap[AXES] = {0.1, 1, 0.5, 0.5};
    double idle_lanes = axis == 0 ? (double)(divide_up(length, VECTOR_WINDOWS) * VECTOR_WINDOWS) / (double)length : 1;
    double short_rows = axis < 2 ? 0.1 : 0;
    return idle_lanes * (1 + (weight_of_overlap[axis] * (double)plan->overlap[axis] + short_rows) / (double)length);
}

static int64_t halved(int axis, int64_t length)
{
    int64_t unit = axis == 0 && length > VECTOR_WINDOWS ? VECTOR_WINDOWS : 1;
    return divide_up(length, 2 * unit) * unit;
}

// Halves the chunk along the axis where that costs least. Returns false if it is a single window.
static bool halve_chunk(struct plan *plan)
{
    int best = -1;
    double least = INFINITY;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t length = plan->chunk[axis];
        double cost = overhead(plan, axis, halved(axis, length)) / overhead(plan, axis, length);
        if (length > 1 && cost <= least) {
            best = axis;
            least = cost;
        }
    }
    if (best >= 0)
        plan->chunk[best] = halved(best, plan->chunk[best]);
    return best >= 0;
}

// About a tenth of a second of work, and less if the workers would otherwise have few chunks each.
static double best_chunk_windows(const struct plan *plan, int workers)
{
    const struct analysis *analysis = &plan->settings.analysis;
    double windows = 1 << 19, packed = packed_bytes_per_window(&plan->settings);
    if (!plan->settings.analysis.whole && (wants(analysis, MCC) || plan->settings.form == MATRIX_SPARSE))
        windows /= 16;
    if (!plan->settings.analysis.whole && analysis->average)
        windows /= 4;
    if (packed > 0)
        windows = fmin(windows, 4 * MIB / packed);
    double fewest = analysis->whole ? fmax(1 << 15, (double)whole_counts_length(analysis)) : 1024;
    return fmin(windows, fmax(fewest, (double)volume_of(plan->active.size) / (16.0 * workers)));
}

// A block is a row of chunks along x, unless the user sized it.
static void fit_block(struct plan *plan, int64_t width)
{
    if (plan->settings.read_chunk[0])
        return;
    for (int axis = 0; axis < AXES; axis++)
        plan->block[axis] = plan->chunk[axis];
    plan->block[0] = smaller(plan->active.size[0], plan->chunk[0] * larger(1, width / plan->chunk[0]));
}

// Turns a size in voxels into one in windows, no larger than `most`.
static bool take_size(const struct plan *plan, const char *option, const int64_t voxels[AXES], const int64_t most[AXES],
                      int64_t windows[AXES], struct problem *problem)
{
    for (int axis = 0; axis < AXES; axis++) {
        bool all = !voxels[axis] || voxels[axis] >= plan->size[axis];
        if (!all && voxels[axis] <= plan->overlap[axis])
            return problem_set(problem, "%s: %" PRId64 " along %c is less than the %s, %" PRId64, option, voxels[axis],
                               axis_names[axis], plan->settings.analysis.whole ? "span of a pair" : "window",
                               plan->overlap[axis] + 1);
        windows[axis] = all ? most[axis] : smaller(most[axis], voxels[axis] - plan->overlap[axis]);
    }
    return true;
}

static void fit_scratch(struct plan *plan, int workers)
{
    const struct settings *settings = &plan->settings;
    bool unused = settings->analysis.whole || (settings->form == MATRIX_SPARSE && !settings->split);
    int64_t share = larger(0, settings->memory - PROGRAM_BYTES) / 3 / workers;
    plan->scratch_bytes = unused ? 0 : smaller(share, texture_scratch_bytes(&settings->analysis, plan->chunk));
}

// Gives up what costs the least speed. Returns false if nothing is left.
static bool economise(struct plan *plan, int workers, int64_t *width)
{
    bool may_halve = !plan->settings.chunk[0];
    if (plan->blocks_in_flight > 1 + divide_up(2 * (int64_t)workers, plan->chunks_in_flight))
        return plan->blocks_in_flight--;
    if (may_halve && volume_of(plan->chunk) > SMALL_CHUNK && !plan->settings.read_chunk[0])
        return halve_chunk(plan);
    if (plan->blocks_in_flight > 2)
        return plan->blocks_in_flight--;
    if (*width > plan->chunk[0])
        return *width /= 2;
    if (may_halve && volume_of(plan->chunk) > SMALL_CHUNK / 8)
        return halve_chunk(plan);
    if (plan->blocks_in_flight > 1)
        return plan->blocks_in_flight--;
    if (plan->chunks_in_flight > 1)
        return plan->chunks_in_flight--;
    return may_halve && halve_chunk(plan);
}

static bool fit_in_memory(struct plan *plan, int64_t width, double *needed)
{
    const struct settings *settings = &plan->settings;
    double best = fmax(1, best_chunk_windows(plan, plan->workers));
    while (!settings->chunk[0] && (double)volume_of(plan->chunk) > best)
        halve_chunk(plan);

    // Two chunks for each worker are under way, and two blocks more than that takes, being read and written.
    int64_t chunks = 2 * (int64_t)plan->workers * (1 + settings->split);
    fit_block(plan, width);
    plan->chunks_in_flight = (int)smaller(chunks, box_count(plan->block, plan->chunk));
    plan->blocks_in_flight = 2 + (int)divide_up(chunks, plan->chunks_in_flight);
    do {
        fit_block(plan, width);
        fit_scratch(plan, plan->workers);
        if (memory_needed(plan) <= (double)settings->memory)
            return volume_of(plan->chunk) <= UINT32_MAX; // packed matrices number their windows in 32 bits
    } while (economise(plan, plan->workers, &width));

    // As a last resort the workers do without scratch memory, and take the sparse sweep.
    plan->scratch_bytes = 0;
    *needed = memory_needed(plan);
    return *needed <= (double)settings->memory && volume_of(plan->chunk) <= UINT32_MAX;
}

// The windows that reach into the region, or whose centres lie in it; at least one.
static void find_active(struct plan *plan, int axis)
{
    const struct analysis *analysis = &plan->settings.analysis;
    int64_t first = plan->region.start[axis], end = first + plan->region.size[axis];
    if (analysis->centred) {
        first -= window_centre(analysis, axis);
        end -= window_centre(analysis, axis);
    } else if (!analysis->whole) {
        first -= plan->overlap[axis];
    }
    first = plan->active.start[axis] = smaller(larger(first, 0), plan->grid[axis] - 1);
    plan->active.size[axis] = larger(smaller(end, plan->grid[axis]) - first, 1);
}

bool make_plan(const struct settings *settings, const int64_t size[AXES], const struct volume_box *region, int readers,
               int workers, struct plan *plan, struct problem *problem)
{
    struct plan asked = {.settings = *settings, .region = *region, .readers = readers, .workers = workers};
    for (int axis = 0; axis < AXES; axis++) {
        int64_t reach = settings->analysis.distance < size[axis] ? settings->analysis.distance : 0;
        asked.size[axis] = size[axis];
        asked.overlap[axis] = settings->analysis.whole ? reach : settings->analysis.window[axis] - 1;
        asked.grid[axis] = size[axis] - (settings->analysis.whole ? 0 : asked.overlap[axis]);
        find_active(&asked, axis);
    }
    if (!take_size(&asked, "--read-chunk", settings->read_chunk, asked.active.size, asked.block, problem) ||
        !take_size(&asked, "--chunk", settings->chunk, asked.block, asked.chunk, problem))
        return false;

    double needed = 0;
    *plan = asked;
    if (fit_in_memory(plan, BLOCK_WIDTH, &needed))
        return true;

    // The user's sizes become upper bounds.
    *plan = asked;
    plan->shrunk = true;
    plan->settings.chunk[0] = plan->settings.read_chunk[0] = 0;
    return fit_in_memory(plan, smaller(BLOCK_WIDTH, asked.block[0]), &needed) ||
           problem_set(problem, "--memory: this job needs at least %.0fM with %d worker%s", ceil(needed / MIB), workers,
                       workers == 1 ? "" : "s");
}

bool adopt_sizes(struct plan *plan, const int64_t block[AXES], const int64_t chunk[AXES])
{
    struct settings settings = plan->settings;
    for (int axis = 0; axis < AXES; axis++) {
        settings.read_chunk[axis] = block[axis] + plan->overlap[axis];
        settings.chunk[axis] = chunk[axis] + plan->overlap[axis];
    }
    struct plan tried;
    struct problem ignored;
    if (!make_plan(&settings, plan->size, &plan->region, plan->readers, plan->workers, &tried, &ignored) ||
        memcmp(tried.block, block, sizeof tried.block) != 0 || memcmp(tried.chunk, chunk, sizeof tried.chunk) != 0)
        return false;
    *plan = tried;
    return true;
}

struct plan lasting_plan(const struct plan *plan)
{
    struct plan lasting;
    memset(&lasting, 0, sizeof lasting);
    memcpy(&lasting, plan, offsetof(struct plan, readers));
    lasting.settings.memory = 0;
    memset(lasting.settings.read_chunk, 0, sizeof lasting.settings.read_chunk);
    memset(lasting.settings.chunk, 0, sizeof lasting.settings.chunk);
    return lasting;
}
