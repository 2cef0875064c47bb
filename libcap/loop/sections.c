#include "sections.h"

#include "schedule/function.h"
#include "survival/identity.h"
#include "tokens/array.h"

struct copied_section {
    cap_rt_span hull;
    const char *sent; // as it came
    char *own;        // a copy to write to, or NULL
};

typedef void run_visitor(void *context, const cap_rt_section *section, cap_rt_span run);

static bool is_read(const cap_rt_section *section)
{
    return section->use == cap_rt_in || section->use == cap_rt_inout;
}

static bool is_written(const cap_rt_section *section)
{
    return section->use == cap_rt_out || section->use == cap_rt_inout;
}

static size_t bytes_of(const cap_rt_section *section, cap_rt_span span)
{
    return (size_t)span.count * section->element_size;
}

static cap_rt_span hull_of(const struct loop_work *work, const cap_rt_section *section, struct stretch parts)
{
    cap_rt_span first = section->span(work->values, index_at(work, iteration_at(work, parts.first)));
    cap_rt_span last = section->span(work->values, index_at(work, iteration_at(work, parts.end) - 1));
    return (cap_rt_span){first.first, last.first + last.count - first.first};
}

// Joins the sections of successive iterations wherever they touch.
static void list_runs(const struct loop_work *work, const cap_rt_section *section, struct stretch parts,
                      run_visitor *see, void *context)
{
    cap_rt_span run = {0};
    uint64_t first = iteration_at(work, parts.first), end = section->varies ? iteration_at(work, parts.end) : first + 1;
    for (uint64_t iteration = first; iteration < end; iteration++) {
        cap_rt_span span = section->span(work->values, index_at(work, iteration));
        if (run.count > 0 && span.first >= run.first && span.first <= run.first + run.count) {
            run.count = MAX(run.count, span.first + span.count - run.first);
            continue;
        }
        if (run.count > 0)
            see(context, section, run);
        run = span;
    }
    if (run.count > 0)
        see(context, section, run);
}

static bool fail_for_section(const cap_rt_section *section)
{
    FAIL_FUNCTION("the section of %s has a negative length, or moves down as the index grows", section->name);
    return false;
}

// The caller frees it.
static void *values_without_pointers(const struct loop_work *work)
{
    const cap_rt_loop *loop = work->loop;
    void *values = memcpy(allocate_zeroed(1, loop->values_size), work->values, loop->values_size);
    for (int i = 0; i < loop->section_count; i++)
        section_redirect(&loop->sections[i], values, 0, NULL);
    return values;
}

// The home

// Appends, from a cache line on, the sections that do or do not vary. Returns false if it has failed the function.
static bool append_sections(cap_rt_array *array, const struct loop_work *work, const cap_rt_span *hulls, bool varies)
{
    const cap_rt_loop *loop = work->loop;
    cap_rt_array head = *array;
    size_t size = round_up(head.cap_count_, CACHE_LINE), at = head.cap_count_;
    for (int i = 0; i < loop->section_count; i++) {
        if (hulls[i].count < 0)
            return fail_for_section(&loop->sections[i]);
        if (is_read(&loop->sections[i]) && (bool)loop->sections[i].varies == varies)
            size += round_up(bytes_of(&loop->sections[i], hulls[i]), CACHE_LINE);
    }
    array_create(array, &byte_element, size);
    char *data = array->cap_data_;
    if (at)
        memcpy(data, head.cap_data_, at);
    array_release(&head);
    for (int i = 0; i <= loop->section_count && size; i++) {
        memset(data + at, 0, round_up(at, CACHE_LINE) - at);
        at = round_up(at, CACHE_LINE);
        const cap_rt_section *section = i < loop->section_count ? &loop->sections[i] : NULL;
        if (section && is_read(section) && (bool)section->varies == varies && hulls[i].count) {
            memcpy(data + at, section_element(section, work->values, hulls[i].first), bytes_of(section, hulls[i]));
            at += bytes_of(section, hulls[i]);
        }
    }
    return true;
}

bytes_token *request_make(const struct loop_work *work, struct stretch parts, bytes_token **constants)
{
    const cap_rt_loop *loop = work->loop;
    cap_rt_span *hulls = allocate_zeroed((size_t)loop->section_count, sizeof *hulls);
    for (int i = 0; i < loop->section_count; i++)
        hulls[i] = hull_of(work, &loop->sections[i], parts);
    void *values = values_without_pointers(work);
    struct writer head;
    writer_open(&head);
    put_bytes(&head, &work->range, sizeof work->range);
    put_bytes(&head, values, loop->values_size);
    put_bytes(&head, hulls, (size_t)loop->section_count * sizeof *hulls);
    bytes_token *request = bytes_written(&head);

    bool is_made = append_sections(&request->bytes, work, hulls, true);
    if (is_made && !*constants) {
        *constants = cap_rt_new(&bytes_type);
        append_sections(&(*constants)->more, work, hulls, false);
    }
    if (is_made)
        array_view(&request->more, &(*constants)->more);
    else
        cap_delete(request);
    free(values);
    free(hulls);
    return is_made ? request : NULL;
}

static bool hulls_overlap(const struct loop_work *work, const cap_rt_section *one, const cap_rt_section *other)
{
    struct stretch all = {0, work->parts};
    cap_rt_span left = hull_of(work, one, all), right = hull_of(work, other, all);
    uintptr_t left_start = (uintptr_t)section_element(one, work->values, left.first);
    uintptr_t right_start = (uintptr_t)section_element(other, work->values, right.first);
    return left_start < right_start + bytes_of(other, right) && right_start < left_start + bytes_of(one, left);
}

bool work_overwrites_input(const struct loop_work *work)
{
    const cap_rt_section *sections = work->loop->sections;
    for (int i = 0; i < work->loop->section_count; i++)
        for (int k = 0; k < work->loop->section_count; k++)
            if (is_read(&sections[i]) && is_written(&sections[k]) && hulls_overlap(work, &sections[i], &sections[k]))
                return true;
    return false;
}

// Runs

struct run_writer {
    const struct loop_work *work;
    struct writer *out;
};

static void put_run(void *context, const cap_rt_section *section, cap_rt_span run)
{
    const struct run_writer *writer = context;
    put_number(writer->out, (uint64_t)(section - writer->work->loop->sections) + 1);
    put_number(writer->out, (uint64_t)run.first);
    put_number(writer->out, (uint64_t)run.count);
    put_bytes(writer->out, section_element(section, writer->work->values, run.first), bytes_of(section, run));
}

void runs_put_written(const struct loop_work *work, struct stretch parts, struct writer *runs)
{
    for (int i = 0; i < work->loop->section_count; i++)
        if (is_written(&work->loop->sections[i]))
            list_runs(work, &work->loop->sections[i], parts, put_run, &(struct run_writer){work, runs});
}

void runs_put_end(struct writer *runs)
{
    put_number(runs, 0);
}

void runs_apply(const struct loop_work *work, struct reader *runs)
{
    for (uint32_t number; (number = get_below(runs, (uint64_t)work->loop->section_count + 1)) > 0;) {
        const cap_rt_section *section = &work->loop->sections[number - 1];
        cap_rt_span run = {.first = (long long)get_number(runs)};
        run.count = (long long)get_number(runs);
        get_bytes(runs, section_element(section, work->values, run.first), bytes_of(section, run));
    }
}

struct identifier {
    const struct loop_work *work;
    struct call_identity *identity;
};

static void identify_run(void *context, const cap_rt_section *section, cap_rt_span run)
{
    const struct identifier *to = context;
    identity_add_objects(to->identity, section_element(section, to->work->values, run.first), (size_t)run.count,
                         (cap_rt_element){section->element_size, section->element_alignment, NULL},
                         section->clear_padding);
}

void work_identify(const struct loop_work *work, struct call_identity *identity)
{
    void *values = values_without_pointers(work);
    identity_add_bytes(identity, &work->loop->line, sizeof work->loop->line);
    identity_add_bytes(identity, &work->range, sizeof work->range);
    identity_add_bytes(identity, values, work->loop->values_size);
    free(values);
    for (int i = 0; i < work->loop->section_count; i++)
        if (is_read(&work->loop->sections[i]))
            list_runs(work, &work->loop->sections[i], (struct stretch){0, work->parts}, identify_run,
                      &(struct identifier){work, identity});
}

// The taker

static bool stays_inside(const struct loop_work *work, const cap_rt_section *section, cap_rt_span hull,
                         struct stretch parts)
{
    bool is_inside = true;
    for (uint64_t iteration = iteration_at(work, parts.first), end = iteration_at(work, parts.end); iteration < end;
         iteration++) {
        cap_rt_span span = section->span(work->values, index_at(work, iteration));
        is_inside &= span.count == 0 ||
                     (span.count > 0 && span.first >= hull.first && span.first + span.count <= hull.first + hull.count);
    }
    return is_inside;
}

bool range_open(struct copied_range *range, const struct step *step, const bytes_token *request, struct stretch parts)
{
    const cap_rt_loop *loop = step->owner->loop;
    struct reader in = read_bytes(request);
    void *values = allocate_aligned(loop->values_alignment, loop->values_size);
    *range = (struct copied_range){{.loop = loop, .values = values},
                                   allocate_zeroed((size_t)loop->section_count, sizeof *range->sections)};
    get_bytes(&in, &range->work.range, sizeof range->work.range);
    get_bytes(&in, values, loop->values_size);
    for (int i = 0; i < loop->section_count; i++)
        get_bytes(&in, &range->sections[i].hull, sizeof(cap_rt_span));

    const char *arrays[] = {request->more.cap_data_, request->bytes.cap_data_};
    size_t offsets[] = {0, round_up(request->bytes.cap_count_ - unread(&in), CACHE_LINE)};
    for (int i = 0; i < loop->section_count; i++) {
        const cap_rt_section *section = &loop->sections[i];
        struct copied_section *copy = &range->sections[i];
        size_t bytes = bytes_of(section, copy->hull), varies = section->varies != 0;
        if (is_read(section) && bytes) {
            copy->sent = arrays[varies] + offsets[varies];
            offsets[varies] += round_up(bytes, CACHE_LINE);
        }
        if (is_written(section) || (is_read(section) && section->element_alignment > CACHE_LINE))
            copy->own = allocate_aligned(MAX(section->element_alignment, CACHE_LINE), bytes);
        if (copy->own && copy->sent)
            memcpy(copy->own, copy->sent, bytes);
        else if (copy->own)
            memset(copy->own, 0, bytes);
        section_redirect(section, values, copy->hull.first, copy->own ? copy->own : (char *)copy->sent);
    }
    free(work_prepare(&range->work)); // The home has found it possible.
    for (int i = 0; i < loop->section_count; i++)
        if (loop->sections[i].varies && !stays_inside(&range->work, &loop->sections[i], range->sections[i].hull, parts))
            return fail_for_section(&loop->sections[i]);
    return true;
}

// The sections of an `inout` may overlap those of other ranges, so only what has changed goes back.
static void put_changes(struct run_writer *writer, const cap_rt_section *section, const struct copied_section *copy)
{
    size_t size = section->element_size;
    for (long long first = 0, end; first < copy->hull.count; first = end + 1) {
        for (end = first; end < copy->hull.count && memcmp(copy->own + end * size, copy->sent + end * size, size) != 0;)
            end++;
        if (end > first)
            put_run(writer, section, (cap_rt_span){copy->hull.first + first, end - first});
    }
}

void range_put_runs(const struct copied_range *range, struct stretch parts, struct writer *runs)
{
    struct run_writer writer = {&range->work, runs};
    for (int i = 0; i < range->work.loop->section_count; i++) {
        const cap_rt_section *section = &range->work.loop->sections[i];
        if (section->use == cap_rt_out)
            list_runs(&range->work, section, parts, put_run, &writer);
        else if (section->use == cap_rt_inout)
            put_changes(&writer, section, &range->sections[i]);
    }
    runs_put_end(runs);
}

void range_close(struct copied_range *range)
{
    for (int i = 0; i < range->work.loop->section_count; i++)
        free(range->sections[i].own);
    free(range->sections);
    free((void *)range->work.values);
}
