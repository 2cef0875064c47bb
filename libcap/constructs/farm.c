// `parallel while`, `indexed` and `parallel`, with the splitter and the merger on one thread.

#include "kinds.h"
#include "merger.h"
#include "schedule/saving.h"
#include "splitter.h"

struct farm {
    struct run run;
    struct splitter splitter;
    struct merger merger;
};

static struct farm *as_farm(struct run *run)
{
    return (struct farm *)run;
}

static void release_to_splitter(struct run *run, struct envelope *part)
{
    splitter_release(&as_farm(run)->splitter, run, part);
}

static enum run_state start_farm(struct run *run, struct reader *saved)
{
    struct splitter *splitter = &as_farm(run)->splitter;
    if (!splitter_open(splitter, run, saved) || !(saved || run_make_result(run)))
        return run_give_up(run);
    if (saved)
        splitter_load(splitter, run, saved);
    return splitter_state(splitter, run);
}

// The parts that wait for their turn wait for one that is still in flight, whose return releases them.
static HOT_LOOP enum run_state split_farm(struct run *run)
{
    return splitter_split(&as_farm(run)->splitter, run);
}

static HOT_LOOP enum run_state take_farms_part(struct run *run, struct envelope *part)
{
    do
        merger_take(&as_farm(run)->merger, run, part, release_to_splitter);
    while ((part = run_next_part(run)));
    return splitter_state(&as_farm(run)->splitter, run);
}

static enum run_state restart_farm(struct run *run)
{
    merger_forget_early(&as_farm(run)->merger);
    splitter_restart(&as_farm(run)->splitter, run);
    return splitter_state(&as_farm(run)->splitter, run);
}

static void save_farm(struct run *run)
{
    struct writer out;
    save_heading(&out, run);
    splitter_save(&as_farm(run)->splitter, run, &out);
    save_ending(&out, run);
}

static void close_farm(struct run *run)
{
    splitter_close(&as_farm(run)->splitter);
    merger_close(&as_farm(run)->merger, run);
}

const struct construct_kind farm_kind = {
    .size = sizeof(struct farm),
    .start = start_farm,
    .split = split_farm,
    .take = take_farms_part,
    .restart = restart_farm,
    .save = save_farm,
    .close = close_farm,
};
