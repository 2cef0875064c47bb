// `parallel for`: that iterations keep apart, and that each stays within its sections.
//
// Each iteration runs alone, on copies of its sections. A copy lies in poisoned pages between two wide inaccessible
// stretches, so that any index outside it faults.
#include "notes.h"

#include "loop/work.h"
#include "schedule/function.h"

#include <cap/checked.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 1 << 30, SPARE_ROOMS = 64, LARGEST_SPARE_ROOM = 1 << 20 };
// Fills an `out` section. As a float or a double it is a NaN that arithmetic passes on.
static const uint32_t unwritten = 0xfffda5a5;

struct copy {
    char *zone;
    size_t room;
    cap_rt_span span;
};

static THREAD_LOCAL struct iteration {
    const cap_rt_loop *loop;
    struct copy *copies;
    long long index;
} current;

// Mapping a room takes far longer than a short iteration, so rooms are used again.
static struct {
    pthread_mutex_t lock;
    struct copy rooms[SPARE_ROOMS];
    int count;
} spare = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct place place_of(const cap_rt_loop *loop)
{
    return (struct place){loop->file, loop->line};
}

static bool is_written(const cap_rt_section *section)
{
    return section->use == cap_rt_out || section->use == cap_rt_inout;
}

// Before the loop

struct stretch_of_bytes {
    uintptr_t start, end;
};

static long long index_of(const cap_rt_loop_site *site, uint64_t turn)
{
    return index_at(&(struct loop_work){.range = site->range}, turn);
}

static struct stretch_of_bytes bytes_at(const cap_rt_loop_site *site, const cap_rt_section *section, uint64_t turn)
{
    cap_rt_span span = section->span(site->values, index_of(site, turn));
    uintptr_t start = (uintptr_t)section_element(section, site->values, span.first);
    return (struct stretch_of_bytes){start, start + (uintptr_t)span.count * section->element_size};
}

static void check_section(const cap_rt_loop_site *site, const cap_rt_section *section)
{
    cap_rt_span last = section->span(site->values, site->range.first);
    for (uint64_t turn = 0; turn < (section->varies ? site->range.count : 1); turn++) {
        cap_rt_span span = section->span(site->values, index_of(site, turn));
        if (span.count < 0 || span.first < last.first || span.first + span.count < last.first + last.count)
            slip(place_of(site->loop), "in iteration %lld the section of %s %s", index_of(site, turn), section->name,
                 span.count < 0 ? "has a negative length" : "moves down");
        if (__asan_region_is_poisoned(section_element(section, site->values, span.first),
                                      (size_t)span.count * section->element_size))
            slip(place_of(site->loop), "in iteration %lld the section of %s lies outside its array",
                 index_of(site, turn), section->name);
        last = span;
    }
}

// Both move up, so one sweep finds any place where they meet.
static void check_apart(const cap_rt_loop_site *site, const cap_rt_section *written, const cap_rt_section *other)
{
    uint64_t count = site->range.count, behind = 0;
    for (uint64_t turn = 0; turn < count && behind < count; turn++) {
        struct stretch_of_bytes own = bytes_at(site, written, turn), theirs;
        while (behind < count && bytes_at(site, other, behind).end <= own.start)
            behind++;
        for (uint64_t rival = behind;
             own.start < own.end && rival < count && (theirs = bytes_at(site, other, rival)).start < own.end; rival++) {
            if (rival == turn || theirs.start == theirs.end)
                continue;
            size_t element =
                (MAX(own.start, theirs.start) - (uintptr_t)section_base(written, site->values)) / written->element_size;
            slip(place_of(site->loop), "iteration %lld writes element %zu of %s, which iteration %lld %s%s%s",
                 index_of(site, turn), element, written->name, index_of(site, rival),
                 other->use == cap_rt_in ? "reads" : "writes too", other == written ? "" : ", as ",
                 other == written ? "" : other->name);
        }
    }
}

const cap_rt_loop_site *cap_rt_check_sections(const cap_rt_loop_site *site)
{
    const cap_rt_section *sections = site->loop->sections;
    int count = site->range.count ? site->loop->section_count : 0;
    for (int i = 0; i < count; i++)
        check_section(site, &sections[i]);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < count && is_written(&sections[i]); k++)
            check_apart(site, &sections[i], &sections[k]);
    return site;
}

// An iteration

static void unmap_room(struct copy *copy)
{
    if (!copy->zone)
        return;
    __asan_unpoison_memory_region(copy->zone + GUARD_BYTES, copy->room);
    munmap(copy->zone, 2 * (size_t)GUARD_BYTES + copy->room);
}

static void map_room(struct copy *copy, size_t bytes)
{
    if (copy->zone && bytes <= copy->room)
        return;
    unmap_room(copy);
    copy->room = round_up(MAX(bytes, 2 * copy->room) + 1, (size_t)getpagesize());
    copy->zone =
        mmap(NULL, 2 * (size_t)GUARD_BYTES + copy->room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy->zone == MAP_FAILED || mprotect(copy->zone + GUARD_BYTES, copy->room, PROT_READ | PROT_WRITE) != 0)
        die_out_of_memory(copy->room);
    __asan_poison_memory_region(copy->zone + GUARD_BYTES, copy->room);
}

static void take_spare_rooms(struct copy *copies, int count)
{
    pthread_mutex_lock(&spare.lock);
    while (count > 0 && spare.count > 0)
        copies[--count] = spare.rooms[--spare.count];
    pthread_mutex_unlock(&spare.lock);
}

static void give_up_room(struct copy *copy)
{
    pthread_mutex_lock(&spare.lock);
    bool is_kept = copy->zone && copy->room <= LARGEST_SPARE_ROOM && spare.count < SPARE_ROOMS;
    if (is_kept)
        spare.rooms[spare.count++] = *copy;
    pthread_mutex_unlock(&spare.lock);
    if (!is_kept)
        unmap_room(copy);
}

static bool is_filled(const cap_rt_section *section)
{
    return section->use == cap_rt_out && section->element_size % sizeof unwritten == 0;
}

static void copy_in(const cap_rt_section *section, struct copy *copy, const void *values, void *own_values)
{
    copy->span = section->span(values, current.index);
    size_t bytes = (size_t)copy->span.count * section->element_size;
    map_room(copy, bytes);
    char *elements = copy->zone + GUARD_BYTES;
    __asan_unpoison_memory_region(elements, bytes);
    if (bytes)
        memcpy(elements, section_element(section, values, copy->span.first), bytes);
    for (size_t at = 0; at < bytes && is_filled(section); at += sizeof unwritten)
        memcpy(elements + at, &unwritten, sizeof unwritten);
    section_redirect(section, own_values, copy->span.first, elements);
}

static void check_is_written(const cap_rt_section *section, const struct copy *copy)
{
    for (long long element = 0; element < copy->span.count; element++) {
        const uint32_t *words = (const uint32_t *)(copy->zone + GUARD_BYTES + (size_t)element * section->element_size);
        size_t same = 0, count = section->element_size / sizeof unwritten;
        while (same < count && words[same] == unwritten)
            same++;
        if (same == count)
            slip(place_of(current.loop),
                 "iteration %lld does not set element %lld of %s, though it is in an 'out' section: name it in 'inout'",
                 current.index, copy->span.first + element, section->name);
    }
}

static void copy_out(const cap_rt_section *section, const struct copy *copy, const void *values)
{
    size_t bytes = (size_t)copy->span.count * section->element_size;
    if (is_filled(section) && !activity.failure && !cap_is_cancelled())
        check_is_written(section, copy);
    if (section->use != cap_rt_in && bytes)
        memcpy(section_element(section, values, copy->span.first), copy->zone + GUARD_BYTES, bytes);
    __asan_poison_memory_region(copy->zone + GUARD_BYTES, bytes);
}

void cap_rt_check_body(const cap_rt_loop *loop, cap_rt_loop_body *body, const void *values, long long first,
                       long long step, unsigned long long count)
{
    struct iteration outer = current;
    void *own_values = memcpy(allocate_aligned(loop->values_alignment, loop->values_size), values, loop->values_size);
    struct copy *copies = allocate_zeroed((size_t)loop->section_count, sizeof *copies);
    take_spare_rooms(copies, loop->section_count);
    for (uint64_t turn = 0; turn < count; turn++) {
        current = (struct iteration){loop, copies, (long long)((uint64_t)first + turn * (uint64_t)step)};
        for (int i = 0; i < loop->section_count; i++)
            if (loop->sections[i].varies || turn == 0)
                copy_in(&loop->sections[i], &copies[i], values, own_values);
        body(own_values, current.index, step, 1);
        for (int i = 0; i < loop->section_count; i++)
            if (loop->sections[i].varies || turn + 1 == count)
                copy_out(&loop->sections[i], &copies[i], values);
    }
    for (int i = 0; i < loop->section_count; i++)
        give_up_room(&copies[i]);
    free(copies);
    free(own_values);
    current = outer;
}

const char *describe_loop_fault(const char *address)
{
    for (int i = 0; current.loop && i < current.loop->section_count; i++) {
        const struct copy *copy = &current.copies[i];
        const cap_rt_section *section = &current.loop->sections[i];
        if ((uintptr_t)address - (uintptr_t)copy->zone >= 2 * (size_t)GUARD_BYTES + copy->room)
            continue;
        long long offset = address - (copy->zone + GUARD_BYTES), size = (long long)section->element_size;
        return format_text("iteration %lld uses element %lld of %s, outside its section [%lld : %lld]", current.index,
                           copy->span.first + (offset - (offset < 0) * (size - 1)) / size, section->name,
                           copy->span.first, copy->span.count);
    }
    return NULL;
}
