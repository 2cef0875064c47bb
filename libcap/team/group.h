// The members of one team that are on one thread, and what the three files of a group ask of each other.
#pragma once

#include "team.h"

struct member {
    uint32_t index;
    uint32_t met;              // how many collectives it has passed
    struct envelope *envelope; // while it is at a collective, or at its end
    uint64_t history;
    bool is_held;  // until a fence is passed
    bool is_ready; // it can go on, and is in the group's queue
    struct member *next_ready;

    struct plan *plan;        // of the exchange that it waits in
    struct envelope *letters; // for that one and later ones
    uint32_t missing;

    uint32_t next_fence; // the collective before which it meets at one
    uint32_t fences;     // that it has come to
};

struct group_run {
    struct run run;
    const struct step *fork;
    const uint32_t *threads; // of each member of the team
    const uint16_t *processes;
    uint32_t team_size;
    struct member *members; // by index
    uint32_t count, ended, waiting;
    struct member *first_ready, *last_ready;
    struct group_status status;

    struct plan *plans;
    uint64_t bytes_sent; // since the last fence

    struct meeting *meetings;
    struct meeting_place *place;
    uint32_t fences_passed, fence_spacing;
    uint32_t steps_fenced; // between the last fence that its members came to and the next
    uint64_t fenced_at;
    bool may_be_saved, wants_saving;
    bool saves_after_fence; // by the last one passed
};

// group.c

struct member *find_member(const struct group_run *group, uint32_t index);

// Sends a member that has passed its collective on to that step.
void member_go_on(struct group_run *group, struct member *member, const struct step *step);

void member_make_ready(struct group_run *group, struct member *member);

// The members that a fence held go on.
void group_pass_fence(struct group_run *group, uint32_t spacing, bool saves);

struct envelope *group_new_letter(struct group_run *group, const struct step *step, uint32_t thread, int topic);
void group_send_letter(struct group_run *group, struct envelope *letter);

// Fails the call because members are at different collectives.
void group_fail_between(struct group_run *group, const struct step *one, const struct step *other);

// Runs a collective's split for a member. Returns NULL if there is no part, or the run has failed.
void *group_split(struct group_run *group, struct envelope *member, int source, enum event_role role);
void group_merge(struct group_run *group, struct envelope *member, int source, void *part, event_id cause,
                 enum event_role role);

// exchange.c

void exchange_arrive(struct group_run *group, struct member *member);
void exchange_take_letter(struct group_run *group, struct envelope *letter);
void exchange_finish(struct group_run *group, struct member *member);
void exchanges_close(struct group_run *group);

// meeting.c

void meeting_arrive(struct group_run *group, struct member *member);
void fence_arrive(struct group_run *group, uint32_t number);
void meeting_take_letter(struct group_run *group, struct envelope *letter);
void meetings_close(struct group_run *group);
