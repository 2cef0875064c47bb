#include "survivor.h"

#include "calls/call_table.h"
#include "fates.h"
#include "messages/request.h"
#include "schedule/leaf.h"
#include "schedule/run.h"
#include "shipping/ledger.h"
#include "shipping/shipping.h"
#include "sweep.h"

static void put_balance(void *answer, const struct balance *balance)
{
    put_bytes(answer, balance, sizeof *balance);
}

// The body lists the processes just lost, each with its cause.
static void take_losses(uint64_t request, struct reader *body)
{
    while (unread(body)) {
        int process = (int)get_below(body, (uint64_t)layout.process_count);
        const char *text = get_text(body);
        if (body->is_bad || process == layout.self)
            continue;
        shipping_note_loss(process, text);
        if (layout.self != USER_PROCESS)
            transport_drop(process);
        ledger_close_account(process);
        fates_mark_threads_of(process);
        executor_forget_process(process);
    }
    struct writer answer;
    writer_open(&answer);
    ledger_list_balances(put_balance, &answer);
    request_answer(request, &answer);
}

void put_troubles(struct writer *out)
{
    for (uint32_t slot = 0, used = calls_slots_used(); slot < used; slot++) {
        struct call_trouble *trouble = &call_troubles[slot];
        put_number(out, atomic_load(&trouble->cancelled));
        put_number(out, atomic_load(&trouble->resumed));
        for (int depth = 0; depth < RETRY_DEPTHS; depth++)
            put_number(out, atomic_load(&trouble->abandoned_before[depth]));
    }
}

static call_id call_of(uint64_t attempt, call_id slot)
{
    return (attempt >> 16) * MAX_CALLS + slot;
}

static void get_troubles(struct reader *in)
{
    for (call_id slot = 0; unread(in) && slot < MAX_CALLS; slot++) {
        call_id cancelled = get_number(in);
        uint64_t resumed = get_number(in);
        for (int depth = 0; depth < RETRY_DEPTHS; depth++) {
            uint64_t attempt = get_number(in);
            ledger_abandon((struct stamp){call_of(attempt, slot), (uint16_t)attempt, (uint8_t)depth});
        }
        if (cancelled)
            cancel_call(cancelled);
        resume_at(call_of(resumed, slot), (uint16_t)resumed);
    }
}

static void take_troubles(uint64_t request, struct reader *body)
{
    get_troubles(body);
    request_answer(request, NULL);
}

// The body says of each process whether it is alive and why it was last lost, and then gives the routes.
static void take_routes(uint64_t request, struct reader *body)
{
    bool *is_alive = allocate_zeroed((size_t)layout.process_count, sizeof *is_alive);
    for (int process = 0; process < layout.process_count; process++) {
        is_alive[process] = get_below(body, 2);
        const char *text = get_text(body);
        if (*text && !loss_of(process)) // This process is itself a successor.
            shipping_note_loss(process, text);
    }
    fates_apply(body);
    for (int process = 0; process < layout.process_count; process++) {
        if (is_alive[process] && !process_is_alive(process)) {
            process_set_alive(process, true);
            executor_follow_routes(process);
        }
    }
    executor_follow_routes(-1);
    shipping_release_held();
    free(is_alive);
    request_answer(request, NULL);
}

static void answer_sweep(void *request)
{
    request_answer(*(uint64_t *)request, NULL);
    free(request);
}

static void wait_for_tickets(void *request)
{
    when_abandoned_tickets_end(answer_sweep, request);
}

static void sweep(uint64_t request, struct reader *body)
{
    (void)body;
    sweep_threads(wait_for_tickets, memcpy(allocate_zeroed(1, sizeof request), &request, sizeof request));
}

static void resume(uint64_t request, struct reader *body)
{
    get_troubles(body);
    visit_threads(station_restart, NULL, NULL);
    request_answer(request, NULL);
}

void survivor_start(void)
{
    request_register(REQUEST_LOSS, take_losses);
    request_register(REQUEST_TROUBLE, take_troubles);
    request_register(REQUEST_ROUTES, take_routes);
    request_register(REQUEST_SWEEP, sweep);
    request_register(REQUEST_RESUME, resume);
}
