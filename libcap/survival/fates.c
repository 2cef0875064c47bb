#include "fates.h"

#include "schedule/station.h"
#include "shipping/shipping.h"

bool thread_can_come_back(uint32_t node)
{
    const cap_rt_process *type = layout.nodes[node].type;
    return program.has_retry && (type->variables_size == 0 || type->on_restart.run);
}

static bool lives_in(uint32_t node, int process)
{
    return is_real_thread(&layout.nodes[node]) && layout.nodes[node].process == process;
}

bool process_has_threads_to_revive(int process)
{
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (lives_in(node, process) && thread_can_come_back(node))
            return true;
    return false;
}

void reroute(uint32_t node, int process)
{
    atomic_store(&layout.nodes[node].process, process);
}

// Requests come one at a time, so this has no rival.
void mark_restarted(uint32_t node)
{
    if (!atomic_load(&restarted_threads))
        atomic_store(&restarted_threads, allocate_zeroed(layout.node_count, sizeof(atomic_bool)));
    atomic_store(&atomic_load(&restarted_threads)[node], true);
}

void fates_mark_threads_of(int process)
{
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (lives_in(node, process))
            mark_restarted(node);
}

// The workers in turn, or the user process if none is left.
static int next_survivor(const bool *is_alive)
{
    static int last;
    for (int tries = 0; tries < layout.process_count; tries++) {
        last = (last + 1) % layout.process_count;
        if (last != USER_PROCESS && is_alive[last])
            return last;
    }
    return USER_PROCESS;
}

void fates_decide(struct writer *out, const bool *was_lost, const bool *is_alive)
{
    const atomic_bool *restarted = atomic_load(&restarted_threads);
    for (uint32_t node = 0; restarted && node < layout.node_count; node++) {
        int process = layout.nodes[node].process;
        if (!atomic_load(&restarted[node]))
            continue;
        if (process >= 0 && was_lost[process])
            process = !thread_can_come_back(node) ? lost_with(process)
                      : is_alive[process]         ? process
                                                  : next_survivor(is_alive);
        put_number(out, node + 1);
        put_number(out, (uint64_t)process + (uint64_t)layout.process_count);
    }
    put_number(out, 0);
}

void fates_apply(struct reader *in)
{
    for (uint32_t number; (number = get_below(in, layout.node_count + 1ULL)) > 0;) {
        mark_restarted(number - 1);
        reroute(number - 1, (int)get_below(in, 2 * (uint64_t)layout.process_count) - layout.process_count);
    }
}
