#include "window.h"

#include "base/sync.h"
#include "map/machine.h"

#include <stdlib.h>

enum {
    USUAL_PARTS = 256,      // enough to hide the cost of changing thread or process
    USUAL_BYTES = 8 << 20,  // fewer parts than that where they would exceed this
    PROCESS_PARTS = 4096,   // of all constructs together; nested windows would otherwise multiply
    MEMORY_SHARE = 8,       // the parts may take one eighth of the machine's or the cgroup's memory
    SMALL_PART = 256,       // Below this, a part's size decides nothing.
    LARGE_PART = 64 << 10,  // Parts from this size on
    LARGE_BYTES = 16 << 20, // take this much in all constructs together, unless threads would idle for it.
};

// The large parts are counted in one word: their number above these bits, and their KiB in them.
enum { KIB_BITS = 40 };

static struct {
    uint32_t busy_parts; // two for each thread
    size_t bytes;
    size_t least_charge; // for one part, so that bytes and numbers of parts share one count
    _Alignas(CACHE_LINE) _Atomic size_t charged;
    _Atomic uint64_t large;
} budget;

void windows_set_budget(void)
{
    for (uint32_t i = 0; i < layout.node_count; i++)
        budget.busy_parts += is_real_thread(&layout.nodes[i]) ? 2 : 0;
    budget.bytes = (size_t)(MIN(usable_memory(), SIZE_MAX) / MEMORY_SHARE);
    budget.least_charge = budget.bytes / (PROCESS_PARTS + 2 * (size_t)budget.busy_parts);
}

static bool memory_is_tight(const struct window *window)
{
    if (PEEK(budget.charged) > budget.bytes)
        return true;
    uint64_t large = window->part.owned >= LARGE_PART ? PEEK(budget.large) : 0;
    return large >> KIB_BITS > budget.busy_parts && large % (1ULL << KIB_BITS) > LARGE_BYTES >> 10;
}

// The first part of each construct is free, which spares small constructs the shared count.
static void set_limit(struct window *window, uint32_t limit)
{
    size_t owned = window->part.owned, charge = (limit - 1) * MAX(owned, budget.least_charge);
    uint64_t large_charge = owned >= LARGE_PART ? (limit - 1) * ((1ULL << KIB_BITS) + (owned >> 10)) : 0;
    if (charge != window->charged)
        atomic_fetch_add_explicit(&budget.charged, charge - window->charged, memory_order_relaxed);
    if (large_charge != window->large_charge)
        atomic_fetch_add_explicit(&budget.large, large_charge - window->large_charge, memory_order_relaxed);
    window->charged = charge;
    window->large_charge = large_charge;
    window->limit = limit;
}

// Until a part has come back, nobody knows how large it grows on its way.
static uint32_t wanted_limit(const struct window *window)
{
    size_t parts = window->seen_a_result ? USUAL_PARTS : 0;
    if (window->part.bytes * parts > USUAL_BYTES)
        parts = USUAL_BYTES / window->part.bytes;
    return MAX((uint32_t)parts, window->busy_parts);
}

void window_open(struct window *window, uint32_t slots, uint32_t threads)
{
    window->limit = MAX(slots, 1);
    window->has_slots = slots > 0;
    if (!window->has_slots)
        window->busy_parts = 2 * threads + 2; // The home counts too.
}

void window_close(struct window *window)
{
    if (window->has_slots)
        free(window->free);
    else if (window->limit > 1)
        set_limit(window, 1);
}

void window_empty(struct window *window)
{
    window->in_flight = 0;
    if (window->has_slots)
        window->next_unused = window->free_count = 0;
}

bool window_widen(struct window *window)
{
    if (window->in_flight >= wanted_limit(window) || memory_is_tight(window))
        return false;
    set_limit(window, window->in_flight + 1);
    return true;
}

// Large tokens count at once and are forgotten slowly.
static void weigh(struct window *window, struct token_size size)
{
    struct token_size *part = &window->part;
    if (LIKELY((size.bytes | size.owned | part->bytes | part->owned) < SMALL_PART))
        return;
    part->bytes = MAX(size.bytes, part->bytes - part->bytes / 16);
    part->owned = MAX(size.owned, part->owned - part->owned / 16);
}

void window_part_left(struct window *window, struct envelope *part)
{
    window->in_flight++;
    if (!window->has_slots) {
        struct token_size size = token_measure(part->token);
        envelope_note_size(part, size.owned);
        weigh(window, size);
    } else if (window->next_unused < window->limit && !window->takes_freed) {
        window->next_unused++;
    } else {
        window->free_count--;
        window->takes_freed = false;
    }
}

void window_part_returned(struct window *window, const struct envelope *part)
{
    window->in_flight--;
    if (window->has_slots)
        return;
    window->seen_a_result = true;
    size_t peak = (size_t)part->peak_kib << 10;
    weigh(window, (struct token_size){peak, peak});
    if (window->limit > wanted_limit(window) || memory_is_tight(window))
        set_limit(window, MAX(window->in_flight, 1));
    else if (window->part.owned > MIN(budget.least_charge, LARGE_PART) || window->large_charge)
        set_limit(window, window->limit);
}

void window_free_slot(struct window *window, struct free_slot slot)
{
    if (UNLIKELY(window->free_count == window->free_capacity)) {
        window->free_capacity = MIN(window->limit, 2 * (size_t)window->free_capacity + 16);
        window->free = reallocate(window->free, window->free_capacity, sizeof *window->free);
    }
    window->free[window->free_count++] = slot;
}

OUT_OF_LINE void window_prefer_slot(struct window *window, int number)
{
    while ((uint32_t)number < window->limit && window->next_unused <= (uint32_t)number)
        window_free_slot(window, (struct free_slot){(int)window->next_unused++, 0});
    for (uint32_t i = window->free_count; i-- > 0 && !window->takes_freed;) {
        struct free_slot slot = window->free[i];
        if (slot.number == number) {
            window->free[i] = window->free[window->free_count - 1];
            window->free[window->free_count - 1] = slot;
            window->takes_freed = true;
        }
    }
}
