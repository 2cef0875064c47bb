#include "failure.h"

#include "interpreter.h"
#include "map/options.h"
#include "run.h"
#include "surroundings.h"

#include <stdarg.h>
#include <stdlib.h>

struct call_trouble call_troubles[MAX_CALLS];
_Atomic call_id last_troubled_call;
_Atomic(const char *) latest_loss;
atomic_bool globals_have_changed;

// News of an earlier call may come late.
static bool raise_to(_Atomic uint64_t *latest, uint64_t value)
{
    uint64_t known = atomic_load(latest);
    while (known < value && !atomic_compare_exchange_weak(latest, &known, value))
        continue;
    return known < value;
}

void cancel_call(call_id call)
{
    raise_to(&last_troubled_call, call);
    if (raise_to(&call_troubles[call % MAX_CALLS].cancelled, call) && program.has_teams)
        visit_threads(station_free_waiters, NULL, NULL);
}

void abandon_before(struct stamp stamp)
{
    raise_to(&last_troubled_call, stamp.call);
    for (int depth = stamp.depth; depth < RETRY_DEPTHS; depth++)
        raise_to(&call_troubles[stamp.call % MAX_CALLS].abandoned_before[depth], attempt_of(stamp.call, stamp.round));
}

void resume_at(call_id call, uint16_t round)
{
    raise_to(&call_troubles[call % MAX_CALLS].resumed, attempt_of(call, round));
}

uint16_t resumed_round(call_id call)
{
    uint64_t attempt = atomic_load(&call_troubles[call % MAX_CALLS].resumed);
    return attempt == attempt_of(call, (uint16_t)attempt) ? (uint16_t)attempt : 0;
}

void bury(struct envelope *envelope)
{
    if (is_abandoned(stamp_of(envelope))) {
        envelope_free(envelope);
        return;
    }
    cap_delete(envelope->token);
    envelope->token = NULL;
    if (has_note(envelope)) {
        envelope->kind = ENVELOPE_REPORT;
        note_of(envelope)->has_failed = true;
    } else {
        envelope->kind = ENVELOPE_TOMBSTONE;
        envelope->step = NULL;
    }
    send_home(envelope);
}

char *describe_step(struct envelope *envelope, int line)
{
    const cap_rt_operation *operation = envelope->step->owner->source;
    return format_text("%s, in %s, at %s:%d", layout.nodes[top_frame(envelope)->node].name, operation->name,
                       operation->file, line);
}

void fail_call_at(struct envelope *envelope, int kind, const char *format, ...)
{
    if (is_abandoned(stamp_of(envelope)))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_list(format, arguments);
    va_end(arguments);
    report_failure(envelope->call, kind, text, describe_step(envelope, envelope->step->source.line));
}

char *describe_place(uint32_t thread, const struct function *function, const char *file, int line)
{
    const char *name = layout.nodes[thread].name, *operation = function->operation->name;
    if (function->kind == FUNCTION_LEAF)
        return format_text("%s, in %s, at %s:%d", name, operation, file, line);
    return format_text("%s, in %s of %s, at %s:%d", name, function->name, operation, file, line);
}

bool fail_if_global_differs(struct envelope *envelope, const struct step *step, int when, uint32_t thread)
{
    const cap_rt_global *global = atomic_load(&step->changed[when]);
    int process = options.seeded && thread != NO_NODE ? layout.nodes[thread].mapped_process : layout.self;
    if (!global || process == USER_PROCESS)
        return false;
    fail_call_at(envelope, cap_failed,
                 "the program has changed the global '%s' (%s:%d), but process %s, where %s is about to read it, has a "
                 "copy of its own: declare it `shared`",
                 global->name, global->file, global->line, layout.processes[process].name, step->owner->source->name);
    return true;
}
