#include "damage.h"

#include "calls/call_table.h"
#include "shared/hints.h"
#include "shipping/ledger.h"

#include <stdlib.h>

void damage_add(struct damage *damage, call_id call, int depth)
{
    for (size_t i = 0; i < damage->count; i++) {
        if (damage->calls[i].call == call) {
            damage->calls[i].depth = (uint8_t)MIN(damage->calls[i].depth, depth);
            return;
        }
    }
    damage->calls = reallocate(damage->calls, damage->count + 1, sizeof *damage->calls);
    damage->calls[damage->count++] = (struct stamp){.call = call, .depth = (uint8_t)depth};
}

void damage_abandon(struct damage *damage, const char *cause)
{
    size_t kept = 0;
    for (size_t i = 0; i < damage->count; i++) {
        struct stamp stamp = damage->calls[i];
        if (!call_suffer(&stamp, cause))
            continue;
        ledger_abandon(stamp);
        if (stamp.depth == 0)
            cancel_call(stamp.call);
        damage->calls[kept++] = stamp;
    }
    damage->count = kept;
}

void damage_mend(struct damage *damage)
{
    for (size_t i = 0; i < damage->count; i++) {
        call_recover(damage->calls[i].call, hints_rewind);
        resume_at(damage->calls[i].call, damage->calls[i].round);
    }
    free(damage->calls);
    *damage = (struct damage){0};
}
