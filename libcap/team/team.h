// Teams. The home (home.c) places the members, splits them off, and merges them when all are back. The members on one
// thread form a *group* there, a guest run (group.c). Groups send each other letters for exchanges (exchange.c), and
// meet for `allreduce`, for votes, and now and then for a *fence*, which holds back a member that is far ahead
// (meeting.c). No lock is needed, since all that a group has belongs to its thread.
#pragma once

#include "schedule/run.h"

extern const struct construct_kind team_kind, group_kind;

enum team_topic {
    TOPIC_PART, // letters between groups: of an exchange
    TOPIC_MEETING,
    TOPIC_READY, // a group has started
    TOPIC_PROBE, // the home asks a group whether it is stuck, and the answer
    TOPIC_SAVE,  // the home wants the members saved, and each one's copy
};

// In the note of a group's commission, whose token lists the thread of each member, and in `more` its process.
struct group_order {
    uint32_t group;
    bool may_be_saved;
};

// In the answer to a probe, and in the report.
struct group_status {
    uint32_t group;
    bool is_stuck; // each member has ended, or waits
    uint64_t letters_sent, letters_received, arrivals;
};

// A member carries a hash of the collectives that it has met, for the home to compare.
static inline void *history_of(struct envelope *member, const struct step *team)
{
    return membership_of(member, team)->private_words;
}

#define DISAGREEMENT "the members of this team disagree: "
