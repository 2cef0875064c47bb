// Chooses a series, and works out from its frames' positions and times how they form a volume.
#include "dicom_frames.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// In millimetres. No scanner has slices as thin as this.
#define SAME_PLACE 0.002
// In slices. Some scanners round positions to a tenth of a millimetre.
#define EVENNESS 0.1

// Its number, and where several share that, a count after a point: "5", "7.2".
static void name_series(const struct frames *frames, int nth, char name[static 32])
{
    int before = 0, all = 0;
    for (int k = 0; k < frames->series_count; k++)
        if (frames->series[k].number == frames->series[nth].number) {
            before += k <= nth;
            all++;
        }
    snprintf(name, 32, all > 1 ? "%d.%d" : "%d", frames->series[nth].number, before);
}

static bool is_named(const struct frames *frames, int nth, const char *choice)
{
    const struct series *series = &frames->series[nth];
    char name[32], number[32];
    name_series(frames, nth, name);
    snprintf(number, sizeof number, "%d", series->number);
    return !*choice || !strcmp(choice, name) || !strcmp(choice, number) || !strcmp(choice, series->uid) ||
           !strcasecmp(choice, series->description);
}

// Parts of one series have one description, so they also show what tells them apart.
static void list_series(const struct frames *frames, const char *choice, struct problem *list)
{
    enum { LONGEST_LIST = 600 };
    *list->text = '\0';
    for (int k = 0; k < frames->series_count; k++) {
        const struct series *series = &frames->series[k];
        char name[32];
        name_series(frames, k, name);
        if (!is_named(frames, k, choice))
            continue;
        if (strlen(list->text) > LONGEST_LIST) {
            problem_set(list, "%s; ...", list->text);
            return;
        }
        problem_set(list, "%s%s%s \"%s\", %dx%dx%d", list->text, *list->text ? "; " : "", name, series->description,
                    series->form.columns, series->form.rows, series->frames);
        if (strchr(name, '.'))
            problem_set(list, series->echo ? "%s, %s, echo at %g ms" : "%s, %s", list->text, series->kind,
                        series->echo);
    }
}

const struct series *choose_series(struct frames *frames, const char *choice, struct problem *problem)
{
    int chosen = 0, matches = 0, kept = 0;
    for (int k = 0; k < frames->series_count; k++)
        if (is_named(frames, k, choice) && matches++ == 0)
            chosen = k;
    if (matches != 1) {
        list_series(frames, matches ? choice : "", problem);
        if (matches)
            problem_set(problem, "it holds %d DICOM series (%s): choose one with --series", matches, problem->text);
        else
            problem_set(problem, "--series %s: it holds no such series, only %s", choice, problem->text);
        return NULL;
    }
    for (int k = 0; k < frames->count; k++)
        if (frames->each[k].series == chosen)
            frames->each[kept++] = frames->each[k];
        else
            free(frames->each[k].path);
    frames->count = kept;
    const struct series *series = &frames->series[chosen];
    return !series->refusal || problem_set(problem, "%s", series->refusal) ? series : NULL;
}

static int compare_keys(const struct frame *a, const struct frame *b, int first)
{
    for (int key = first; key < TIME_KEYS; key++)
        if (a->when[key] != b->when[key])
            return a->when[key] < b->when[key] ? -1 : 1;
    return 0;
}

static int by_place(const void *first, const void *second)
{
    const struct frame *a = first, *b = second;
    return (a->depth > b->depth) - (a->depth < b->depth);
}

static int by_place_and_time(const void *first, const void *second)
{
    const struct frame *a = first, *b = second;
    int order = by_place(a, b) ? by_place(a, b) : compare_keys(a, b, a->placed ? 0 : BY_INSTANCE);
    return order ? order : strverscmp(a->path, b->path);
}

// By place, then time. A copy of a file, as downloading twice leaves one, counts once.
static void sort_frames(struct frames *frames)
{
    struct frame *each = frames->each;
    qsort(each, frames->count, sizeof *each, by_place);
    for (int k = 1; k < frames->count; k++)
        if (each[k].depth - each[k - 1].depth < SAME_PLACE)
            each[k].depth = each[k - 1].depth;
    qsort(each, frames->count, sizeof *each, by_place_and_time);
    int kept = 1;
    for (int k = 1; k < frames->count; k++)
        if (!by_place(&each[k], &each[kept - 1]) && !compare_keys(&each[k], &each[kept - 1], 0) && *each[k].instance &&
            strcmp(each[k].instance, each[kept - 1].instance) == 0)
            free(each[k].path);
        else
            each[kept++] = each[k];
    frames->count = kept;
}

static int frames_at(const struct frames *frames, int first)
{
    int count = 1;
    while (first + count < frames->count && !by_place(&frames->each[first], &frames->each[first + count]))
        count++;
    return count;
}

static bool check_times(const struct frames *frames, int times, bool stack, struct problem *problem)
{
    const struct frame *each = frames->each;
    for (int first = 0; first < frames->count; first += times)
        if (frames_at(frames, first) != times)
            return problem_set(problem, "images are missing: there are %d of the slice at %g mm, but %d at %g mm",
                               times, each->depth, frames_at(frames, first), each[first].depth);
    for (int k = 1; k < frames->count && !stack; k++)
        if (k % times && !compare_keys(&each[k - 1], &each[k], each->placed ? 0 : BY_INSTANCE))
            return problem_set(problem, "nothing tells whether %s or %s comes first; --stack goes by their names",
                               each[k - 1].path, each[k].path);
    return true;
}

// Names the gaps, if they are whole numbers of the least step.
static bool name_gaps(const struct frame *each, int slices, int times, struct problem *problem)
{
    double least = INFINITY, most = 0;
    for (int z = 1; z < slices; z++) {
        least = fmin(least, each[z * times].depth - each[(z - 1) * times].depth);
        most = fmax(most, each[z * times].depth - each[(z - 1) * times].depth);
    }
    struct problem gaps = {""};
    bool whole = true;
    for (int z = 1; z < slices; z++) {
        double from = each[(z - 1) * times].depth, to = each[z * times].depth, steps = (to - from) / least;
        whole = whole && fabs(steps - round(steps)) < 2 * EVENNESS;
        if (steps > 1.5 && strlen(gaps.text) < 300)
            problem_set(&gaps, steps < 2.5 ? "%s, at %g mm" : "%s, from %g to %g mm", gaps.text, from + least,
                        to - least);
    }
    if (whole && *gaps.text)
        problem_set(problem, "its slices are %g mm apart, but some are missing:%s", least, gaps.text + 1);
    else if (most - least > EVENNESS * least)
        problem_set(problem, "its slices are unevenly spaced, from %g to %g mm apart", least, most);
    else
        problem_set(problem, "its slices do not lie evenly along a line");
    return problem_set(problem, "%s; --stack takes them as evenly spaced neighbours", problem->text);
}

static bool check_even(const struct frames *frames, int times, struct vector step, struct problem *problem)
{
    for (int k = 0; k < frames->count; k++) {
        int z = k / times;
        struct vector expected = minus(frames->each->position, scaled(step, -z));
        if (!(length(minus(frames->each[k].position, expected)) <= EVENNESS * length(step)))
            return name_gaps(frames->each, frames->count / times, times, problem);
    }
    return true;
}

// Where there are no positions, only the instance numbers can show a gap.
static bool check_numbers(const struct frames *frames, struct problem *problem)
{
    for (int k = 1; k < frames->count; k++) {
        double before = frames->each[k - 1].when[BY_INSTANCE], after = frames->each[k].when[BY_INSTANCE];
        if (after > before + 1)
            return problem_set(problem,
                               "images are missing between instances %.0f and %.0f; --stack takes them as "
                               "neighbours",
                               before, after);
    }
    return true;
}

// The mean, in seconds; 0 if the files do not say.
static double time_step(const struct frames *frames, const struct series *series, int times)
{
    const double *first = frames->each->when, *last = frames->each[times - 1].when;
    for (int key = BY_CLOCK; key <= BY_TRIGGER; key++)
        if (last[key] > first[key])
            return (last[key] - first[key]) / (times - 1);
    return fmax(series->time_step, 0);
}

static void set_geometry(const struct frames *frames, const struct series *series, struct vector step, int times,
                         struct volume_geometry *geometry)
{
    struct vector columns[4] = {series->across, series->down, step, frames->each->position};
    if (frames->each->placed)
        geometry_from_lps(geometry, columns);
    else
        for (int axis = 0; axis < 3; axis++)
            geometry->spacing[axis] = geometry->to_world[axis][axis] = length(columns[axis]);
    double seconds = times > 1 ? time_step(frames, series, times) : 0;
    geometry->spacing[3] = seconds ? seconds : 1;
    geometry->units = (series->has_spacing ? UNITS_MM : 0) | (seconds ? UNITS_SECONDS : 0);
}

static bool put_z_fastest(struct frames *frames, int times, struct problem *problem)
{
    struct frame *ordered = malloc(frames->count * sizeof *ordered);
    if (!ordered)
        return problem_set(problem, "out of memory");
    for (int k = 0; k < frames->count; k++)
        ordered[k % times * (frames->count / times) + k / times] = frames->each[k];
    free(frames->each);
    frames->each = ordered;
    return true;
}

bool arrange_frames(struct frames *frames, const struct series *series, bool stack, struct volume_info *info,
                    struct problem *problem)
{
    for (int k = 1; k < frames->count; k++)
        if (frames->each[k].placed != frames->each->placed)
            return problem_set(problem, "%s has no position, unlike others of its series",
                               frames->each[frames->each->placed ? k : 0].path);
    sort_frames(frames);
    const struct frame *first = frames->each, *last = first + frames->count - 1;
    if (!check_times(frames, frames_at(frames, 0), stack, problem))
        return false;
    int times = first->placed || series->time_step > 0 ? frames_at(frames, 0) : 1, slices = frames->count / times;

    // A tilted gantry shears the volume, which the step between slices keeps.
    struct vector step = scaled(unit(cross(series->across, series->down)), series->thickness ? series->thickness : 1);
    if (first->placed && slices > 1)
        step = scaled(minus(last[1 - times].position, first->position), 1.0 / (slices - 1));
    if (!stack && !(first->placed ? check_even(frames, times, step, problem) : check_numbers(frames, problem)))
        return false;
    if (!volume_set_size(info, (int64_t[]){series->form.columns, series->form.rows, slices, times}, problem))
        return false;
    set_geometry(frames, series, step, times, &info->geometry);
    return put_z_fastest(frames, times, problem);
}
