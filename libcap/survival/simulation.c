#include "simulation.h"

#include "calls/call_table.h"
#include "damage.h"
#include "fates.h"
#include "map/options.h"
#include "schedule/run.h"
#include "shipping/shipping.h"

#include <errno.h>
#include <stdio.h>

// Runs differ in length, so the steps before a loss are up to 2 to the power of a number drawn below this.
enum { LONGEST_WAIT_BITS = 12 };

static struct {
    int losses_left;
    uint64_t steps_left;
    struct damage damage;
} simulation;

static void draw_next_loss(void)
{
    simulation.steps_left = 1 + vary(0, 4ULL << vary(0, LONGEST_WAIT_BITS - 1));
}

static void count_as_lost(struct envelope *envelope)
{
    if (envelope->kind <= ENVELOPE_REPORT && !is_abandoned(stamp_of(envelope)))
        damage_add(&simulation.damage, envelope->call, envelope->depth);
}

static void meet_fate(struct station *station)
{
    station_forget(station);
    if (thread_can_come_back(station->node))
        mark_restarted(station->node);
    else
        reroute(station->node, lost_with(layout.nodes[station->node].mapped_process));
}

static void lose(int process)
{
    char *text = format_text("process %s was lost, as --cap-lose asks", layout.processes[process].name);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    if (observing)
        observe_incident(INCIDENT_LOSS, text);
    shipping_note_loss(process, text);
    seeded_list_envelopes(process, count_as_lost);
    damage_abandon(&simulation.damage, text);
    seeded_visit_now(-1, station_sweep);
    seeded_visit_now(process, meet_fate);
    damage_mend(&simulation.damage);
    seeded_visit_now(-1, station_restart);
    free(text);
}

static void perhaps_lose(void)
{
    if (!simulation.losses_left || --simulation.steps_left)
        return;
    simulation.losses_left--;
    draw_next_loss();
    lose(1 + (int)vary(0, (uint64_t)layout.mapped_process_count - 1));
}

void simulation_start(void)
{
    if (!options.lose)
        return;
    if (layout.mapped_process_count < 2)
        die(STATUS_BAD_USAGE, "--cap-lose needs a process to lose: give a map, or --cap-processes 2 or more");
    simulation.losses_left = options.lose;
    draw_next_loss();
    seeded_interlude = perhaps_lose;
}
