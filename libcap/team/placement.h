// Which thread each member of a team is on.
#pragma once

#include "schedule/run.h"

// Evaluates the team's path for each member. Returns NULL if that has failed the call.
struct address *address_members(struct run *run, uint32_t count);

// Deals the members that may have any thread of an array evenly to those that are not lost: consecutive members to one
// thread, and consecutive threads from one process.
void place_members(const struct address *addresses, uint32_t count, uint32_t *threads);

// Under a seed, as the map has it.
int process_for_team(uint32_t thread);
