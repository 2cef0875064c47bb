// The half of `parallel while`, `indexed` and `parallel` that folds parts into the run's result.
#pragma once

#include "places.h"
#include "schedule/run.h"

struct merger {
    struct places early; // the parts of an `ordered` construct that came back before their turn
    uint32_t next_place;
    event_id last_merge;
};

// Takes over a part that is merged or dropped, or whose run has failed.
typedef void part_releaser(struct run *run, struct envelope *part);

// Takes a part that has been through its branch, or its tombstone. It may release any number.
void merger_take(struct merger *merger, struct run *run, struct envelope *part, part_releaser *release);

// Releases the parts that wait for their turn, which in a run that has failed never comes.
void merger_give_up(struct merger *merger, struct run *run, part_releaser *release);

// Frees them instead.
void merger_forget_early(struct merger *merger);

void merger_close(struct merger *merger, struct run *run);
