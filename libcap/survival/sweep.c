#include "sweep.h"

#include "base/os_thread.h"
#include "executor/thread.h"
#include "schedule/run.h"

enum { LOOK_EVERY_US = 200 };

// The leader asks for one sweep at a time.
static struct {
    _Atomic uint64_t number;
    struct station **stations;
    uint32_t count;
    void (*then)(void *);
    void *context;
} sweep;

static void sweep_station(struct station *station)
{
    uint64_t number = atomic_load(&sweep.number);
    station_sweep(station);
    atomic_store(&station->swept, number);
}

static bool is_clear(const struct station *station)
{
    uint64_t work = atomic_load(&station->working_for);
    return atomic_load(&station->swept) == atomic_load(&sweep.number) || (work && !is_abandoned(stamp_in_word(work)));
}

static void *await_stations(void *unused)
{
    for (uint32_t i = 0; i < sweep.count; i++)
        while (!is_clear(sweep.stations[i]))
            usleep(LOOK_EVERY_US);
    free(sweep.stations);
    sweep.then(sweep.context);
    return unused;
}

void sweep_threads(void (*then)(void *), void *context)
{
    sweep.then = then;
    sweep.context = context;
    sweep.count = 0;
    sweep.stations = allocate_zeroed(layout.node_count, sizeof *sweep.stations);
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (thread_if_made(node))
            sweep.stations[sweep.count++] = &thread_at(node)->station;
    atomic_fetch_add(&sweep.number, 1);
    visit_threads(sweep_station, NULL, NULL);
    require_runtime_thread("cap sweep", await_stations, NULL);
}
