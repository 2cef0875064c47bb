// One pass over the mask, run by run of equal values.
#include "labels.h"

#include "file_io.h"
#include "parse.h"

#include <stdlib.h>
#include <string.h>

// As many as a mask of 16 bits can have. More mean that it is no map of labels.
enum { MOST_LABELS = 1 << 16, SLOT_BITS = 17, BUFFER_VOXELS = 1 << 14, LISTED_LABELS = 12 };

struct search {
    struct label wanted;
    struct regions *regions;
    bool too_many;
    int slots[1 << SLOT_BITS]; // a hash table of regions, counted from 1
    double voxels[BUFFER_VOXELS], values[BUFFER_VOXELS];
};

bool parse_label(const char *text, struct label *label, struct problem *problem)
{
    int word = parse_choice(text, (const char *const[]){"any", "each", NULL}, problem);
    *label = (struct label){.kind = word < 0 ? LABEL_ONE : LABEL_ANY + word};
    return word >= 0 || parse_real(text, &label->value, problem) ||
           problem_set(problem, "\"%.80s\" is not a number, each or any", text);
}

const char *label_text(struct label label, char text[static 32])
{
    // With as few digits as give the same number again, so that it can be given to --label.
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, 32, "%.*g", digits, label.value);
        if (strtod(text, NULL) == label.value)
            break;
    }
    return label.kind == LABEL_ONE ? text : label.kind == LABEL_ANY ? "any" : label.kind == LABEL_EACH ? "each" : "";
}

static bool is_wanted(const struct search *search, double value)
{
    return search->wanted.kind == LABEL_ONE && value == search->wanted.value;
}

static void note_run(struct search *search, double value, const struct volume_box *run)
{
    struct regions *regions = search->regions;
    uint64_t slot;
    value += 0; // no negative zero
    memcpy(&slot, &value, sizeof slot);
    slot = slot * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS);
    while (search->slots[slot] && regions->each[search->slots[slot] - 1].label.value != value)
        slot = (slot + 1) % (1 << SLOT_BITS);
    if (search->slots[slot]) {
        struct volume_box *box = &regions->each[search->slots[slot] - 1].box;
        *box = join_boxes(box, run);
    } else if (regions->count < MOST_LABELS || is_wanted(search, value)) {
        regions->each[regions->count] = (struct region){{LABEL_ONE, value}, *run};
        search->slots[slot] = ++regions->count;
    } else {
        search->too_many = true;
    }
}

static void note_row(struct search *search, const double *values, struct volume_box row)
{
    bool any = search->wanted.kind == LABEL_ANY;
    for (int64_t x = 0, end, left = row.start[0], width = row.size[0]; x < width; x = end) {
        for (end = x + 1; end < width && values[end] == values[x];)
            end++;
        row.start[0] = left + x;
        row.size[0] = end - x;
        if (has_label(values[x], (struct label){.kind = LABEL_ANY}) || is_wanted(search, values[x]))
            note_run(search, any ? 1 : values[x], &row);
    }
}

static bool search_mask(struct search *search, struct volume *mask, struct problem *problem)
{
    const struct volume_info *info = volume_info(mask);
    struct volume_box all = box_of_size(info->size);
    bool skip_zeros = info->intercept == 0 && !is_wanted(search, 0);
    int64_t step[AXES];
    contiguous_step((int64_t[AXES]){all.size[0], all.size[1], 1, 1}, BUFFER_VOXELS, step);
    for (int64_t k = 0, count = box_count(all.size, step); k < count; k++) {
        struct volume_box part = nth_box(&all, step, k), row = part;
        if (!volume_read(mask, &part, search->voxels, problem))
            return false;
        size_t bytes = part.size[0] * voxel_bytes(info->type);
        const char *voxels = (const char *)search->voxels;
        for (row.size[1] = 1; row.start[1] < part.start[1] + part.size[1]; row.start[1]++, voxels += bytes) {
            if (skip_zeros && *voxels == 0 && memcmp(voxels, voxels + 1, bytes - 1) == 0)
                continue;
            voxels_to_values(info, voxels, row.size[0], search->values);
            note_row(search, search->values, row);
        }
    }
    return true;
}

static int by_label(const void *first, const void *second)
{
    const struct region *a = first, *b = second;
    return (a->label.value > b->label.value) - (a->label.value < b->label.value);
}

static void list_labels(const struct regions *regions, struct problem *list)
{
    char text[32];
    *list->text = '\0';
    for (int k = 0; k < regions->count; k++)
        if (k < LISTED_LABELS || k == regions->count - 1)
            problem_set(list, "%s%s%s", list->text,
                        k > LISTED_LABELS ? ", ..., "
                        : k               ? ", "
                                          : "",
                        label_text(regions->each[k].label, text));
}

static bool choose(const struct search *search, struct problem *problem)
{
    struct regions *regions = search->regions;
    struct region wanted = {.label = search->wanted};
    char text[32];
    if (regions->count == 0)
        return problem_set(problem, "the mask leaves no voxel: it is 0 everywhere");
    qsort(regions->each, regions->count, sizeof *regions->each, by_label);
    list_labels(regions, problem);
    if (wanted.label.kind == LABEL_ONE) {
        const struct region *found = bsearch(&wanted, regions->each, regions->count, sizeof wanted, by_label);
        if (!found)
            return problem_set(problem, "the mask has no label %s, only %s", label_text(wanted.label, text),
                               problem->text);
        *regions->each = *found;
        regions->count = 1;
        return true;
    }
    if (search->too_many)
        return problem_set(problem, "the mask has over %d values; --label any takes all that are not 0", MOST_LABELS);
    if (wanted.label.kind == LABEL_ANY)
        regions->each->label = wanted.label;
    return regions->count == 1 || wanted.label.kind == LABEL_EACH ||
           problem_set(problem, "the mask has %d labels (%s): choose with --label N, --label each or --label any",
                       regions->count, problem->text);
}

bool find_regions(struct volume *mask, const char *name, struct label wanted, const int64_t size[AXES],
                  struct regions *regions, struct problem *problem)
{
    *regions = (struct regions){malloc((mask ? MOST_LABELS + 1 : 1) * sizeof *regions->each), 0};
    if (regions->each && !mask) {
        regions->each[regions->count++] = (struct region){.box = box_of_size(size)};
        return true;
    }
    struct search *search = regions->each ? calloc(1, sizeof *search) : NULL;
    if (!search)
        return out_of_memory(problem);
    search->wanted = wanted;
    search->regions = regions;
    bool found = search_mask(search, mask, problem) &&
                 (choose(search, problem) || problem_set(problem, "%s: %s", name, problem->text));
    free(search);
    for (int k = 0; found && volume_info(mask)->size[3] == 1 && k < regions->count; k++)
        regions->each[k].box.size[3] = size[3];
    return found;
}
