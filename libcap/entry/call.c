// The `call` statement.

#include "map/options.h"
#include "schedule/run.h"
#include "waiting.h"

// Waiting here could deadlock, so the call does not run.
static void refuse_inside_function(cap_rt_watch *watch)
{
    static const char text[] = "a leaf, split or merge cannot `call`: make the operation a step of the schedule";
    cap_rt_fail(watch->origin.file, watch->origin.line, "%s", text);
    watch_refuse(watch, format_text("%s", text));
    watch->is_nested = true;
}

static bool goes_to_all(const cap_rt_call_site *site)
{
    for (int i = 0; i < site->pick_count; i++)
        if (site->picks[i].indexing == cap_rt_all)
            return true;
    return false;
}

// Finds the thread that the call names. Returns a message to free if there is none.
static char *find_target(const cap_rt_call_site *site, uint32_t *node)
{
    char *problem = NULL;
    for (int i = 0; i < site->pick_count && !problem; i++)
        problem =
            descend(node, site->picks[i].member, site->picks[i].indexing == cap_rt_index ? site->picks[i].index : 0);
    return problem;
}

static struct call_identity *identify_call(const cap_rt_call_site *site, uint32_t node, const void *input)
{
    struct call_identity *identity = identity_begin(site->operation->linked);
    identity_add_bytes(identity, site->instance->name, strlen(site->instance->name) + 1);
    identity_add_bytes(identity, layout.nodes[node].name, strlen(layout.nodes[node].name) + 1);
    if (site->parameters)
        identity_add_objects(identity, site->parameters, 1,
                             (cap_rt_element){site->operation->parameters_size, CACHE_LINE, NULL},
                             site->operation->clear_padding);
    identity_add_token(identity, input);
    return identity;
}

// Returns false, with the input still to be deleted, if the call is refused.
static bool launch(cap_rt_watch *watch, const cap_rt_call_site *site, void *input)
{
    const struct operation *operation = site->operation->linked;
    uint32_t node = site->instance->root;
    bool is_for_all = goes_to_all(site);
    char *problem = site->operation->input && !input ? format_text("%s is given NULL for its %s", site->operation->name,
                                                                   site->operation->input->name)
                    : is_for_all                     ? NULL
                                                     : find_target(site, &node);
    if (problem) {
        watch_refuse(watch, problem);
        return false;
    }
    struct envelope *envelope = envelope_new(frame_size(operation));
    envelope_enter(envelope, operation, (struct frame){.node = node}, site->parameters);
    envelope->token = input;
    envelope->step = is_for_all ? operation->to_all : operation->first;
    envelope->to = operation->leaf ? node : NO_NODE;
    envelope->to_any = site->pick_count && site->picks[site->pick_count - 1].indexing == cap_rt_any;
    watch_launch(watch, envelope, options.checkpoint && operation->may_retry ? identify_call(site, node, input) : NULL,
                 (void *)site);
    return true;
}

static cap_rt_watch watch_for(const cap_rt_call_site *site)
{
    return (cap_rt_watch){
        .origin = {site->instance->name, site->operation->name, site->file, site->line, site->has_else},
        .operation = site->operation};
}

static void begin_call(cap_rt_watch *watch, const cap_rt_call_site *site, void *input)
{
    input = site->operation->input ? input : NULL;
    if (works_for_a_call() && !watch->failure.text)
        refuse_inside_function(watch);
    if (watch->failure.text || !watch_enter(watch) || !launch(watch, site, input))
        cap_delete(input);
}

int cap_rt_call(const cap_rt_call_site *site, void *input, void **output)
{
    cap_rt_watch watch = watch_for(site);
    begin_call(&watch, site, input);
    return watch_finish(&watch, output);
}

cap_rt_watch *cap_rt_begin_call(const cap_rt_call_site *site, void *input, double seconds)
{
    cap_rt_watch *watch = allocate_zeroed(1, sizeof *watch);
    *watch = watch_for(site);
    watch_set_period(watch, seconds);
    begin_call(watch, site, input);
    return watch;
}
