#include "work.h"

#include "tokens/array.h"

enum {
    REDUCTION_ALIGNMENT = 16,
    // An ordered loop has at most this many parts, which is enough for a cluster, and costs some 20 µs;
    MOST_ORDERED_PARTS = 1024,
    // fewer, down to the next, where their partial results would exceed this.
    ORDERED_BYTES = 64 << 20,
    FEWEST_ORDERED_PARTS = 32,
};

static size_t room_for(const cap_rt_section *section, cap_rt_span span)
{
    return round_up((size_t)span.count * section->element_size, REDUCTION_ALIGNMENT);
}

#define FOR_EACH_REDUCTION(section, loop)                                          \
    for (const cap_rt_section *section = (loop)->sections;                         \
         section && section < (loop)->sections + (loop)->section_count; section++) \
        if (section->use == cap_rt_reduction)

char *work_prepare(struct loop_work *work)
{
    const cap_rt_loop *loop = work->loop;
    work->step = ((const struct operation *)loop->linked)->first;
    FOR_EACH_REDUCTION(section, loop)
    {
        cap_rt_span span = section->span(work->values, work->range.first);
        if (span.count < 0 || (uint64_t)span.count > SIZE_MAX / 4 / section->element_size)
            return format_text("the section of %s has %lld elements", section->name, span.count);
        work->partial_size += room_for(section, span);
    }
    work->is_ordered = loop->flags & cap_rt_ordered && work->partial_size;
    work->part_length = 1;
    work->parts = work->range.count;
    if (work->is_ordered && work->parts) {
        uint64_t most = MAX(MIN(ORDERED_BYTES / work->partial_size, MOST_ORDERED_PARTS), FEWEST_ORDERED_PARTS);
        work->part_length = (work->range.count - 1) / most + 1;
        work->parts = (work->range.count - 1) / work->part_length + 1;
    }
    return NULL;
}

void partial_reset(const cap_rt_loop *loop, void *values, long long index, void *partial)
{
    char *at = partial;
    FOR_EACH_REDUCTION(section, loop)
    {
        cap_rt_span span = section->span(values, index);
        section->reset(at, (size_t)span.count);
        section_redirect(section, values, span.first, at);
        at += room_for(section, span);
    }
}

bytes_token *partial_new(const struct loop_work *work, void *values)
{
    if (!work->partial_size)
        return NULL;
    bytes_token *partial = cap_rt_new(&bytes_type);
    cap_rt_resize_array(&partial->more, &byte_element, work->partial_size);
    partial_reset(work->loop, values, work->range.first, partial->more.cap_data_);
    return partial;
}

// With no `into`, folds into the work's own variables.
static void fold_reductions(const struct loop_work *work, char *into, const char *part)
{
    size_t at = 0;
    FOR_EACH_REDUCTION(section, work->loop)
    {
        cap_rt_span span = section->span(work->values, work->range.first);
        section->combine(into ? into + at : section_element(section, work->values, span.first), part + at,
                         (size_t)span.count);
        at += room_for(section, span);
    }
}

void partial_apply(const struct loop_work *work, const void *partial)
{
    fold_reductions(work, NULL, partial);
}

static void combine_partials(void *work, void *left, const void *right)
{
    fold_reductions(work, ((bytes_token *)left)->more.cap_data_, ((const bytes_token *)right)->more.cap_data_);
}

struct tree partial_tree(const struct loop_work *work)
{
    return (struct tree){.is_ordered = work->is_ordered, .combine = combine_partials, .context = (void *)work};
}
