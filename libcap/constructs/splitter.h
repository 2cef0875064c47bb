// The half of `parallel while`, `indexed` and `parallel` that makes parts. It holds the input and the window, and with
// `retry` a copy of each part that is under way.
#pragma once

#include "places.h"
#include "schedule/run.h"
#include "window.h"

struct splitter {
    struct window window;
    void *previous;
    struct address first_stop; // of every part, if it is fixed
    uint32_t home, number;     // of the run that merges
    uint32_t next_place;
    int next_branch; // stays 0 unless the construct is a plain `parallel`
    bool is_exhausted;
    struct places kept;
    struct envelope *backlog; // parts to be sent again before any new one, in order
    event_id last_split;
};

// Returns false if the call has failed. The splitter is to be closed even so.
bool splitter_open(struct splitter *splitter, struct run *run, bool is_resumed);
void splitter_close(struct splitter *splitter);

static inline enum run_state splitter_state(struct splitter *splitter, const struct run *run)
{
    if (UNLIKELY(run->has_failed || (splitter->is_exhausted && !splitter->backlog)))
        return splitter->window.in_flight ? RUN_WAITS : RUN_DONE;
    return window_has_room(&splitter->window) ? RUN_CAN_SPLIT : RUN_WAITS;
}

// Makes parts while there is room, and the thread has nothing else to do.
enum run_state splitter_split(struct splitter *splitter, struct run *run);

// Frees a part that has been merged, or has failed, and makes room for another.
void splitter_release(struct splitter *splitter, struct run *run, struct envelope *part);

// The parts under way are abandoned: they go to the backlog.
void splitter_restart(struct splitter *splitter, struct run *run);

// From the input's token on. The second expects the token to have been read.
void splitter_save(struct splitter *splitter, struct run *run, struct writer *out);
void splitter_load(struct splitter *splitter, struct run *run, struct reader *in);
