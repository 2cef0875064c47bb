// How many parts one run of a construct may have between its split and its merge.
//
// With flow_control, that many, each holding a numbered slot. Without it the runtime chooses: enough to keep every
// thread busy, fewer when parts are large, and one when all the windows of this process together exceed a budget. Never
// none, so a construct can always go on and the budget cannot cause a deadlock.
#pragma once

#include "schedule/envelope.h"

struct free_slot {
    int number;
    event_id freed_by;
};

struct window {
    uint32_t in_flight, limit;
    bool has_slots;
    union {
        struct {
            uint32_t next_unused, free_count, free_capacity;
            bool takes_freed; // the next part, though some slots are unused
            struct free_slot *free;
        };
        struct {
            bool seen_a_result;
            uint32_t busy_parts;    // two for each thread that they can reach
            struct token_size part; // the larger of a part and its result, lately
            size_t charged;         // against the budget
            uint64_t large_charge;  // the same, for the count of large parts
        };
    };
};

// Once, when the layout is known.
void windows_set_budget(void);

// The window is zero. `slots` is flow_control's number, or 0.
void window_open(struct window *window, uint32_t slots, uint32_t threads);
void window_close(struct window *window);

// Forgets the parts in flight.
void window_empty(struct window *window);

bool window_widen(struct window *window);

static inline bool window_has_room(struct window *window)
{
    return window->in_flight < window->limit || (!window->has_slots && window_widen(window));
}

// The slot that the next part will hold.
static inline struct free_slot window_next_slot(const struct window *window)
{
    if (window->next_unused < window->limit && !window->takes_freed)
        return (struct free_slot){(int)window->next_unused, 0};
    return window->free[window->free_count - 1];
}

// Makes that slot the next, if it is free.
void window_prefer_slot(struct window *window, int number);

void window_part_left(struct window *window, struct envelope *part);
void window_part_returned(struct window *window, const struct envelope *part);
void window_free_slot(struct window *window, struct free_slot slot);
