#include "carrier.h"
#include "kinds.h"
#include "map/options.h"
#include "schedule/surroundings.h"
#include "transport/transport.h"

static const struct executor *executor;

void executor_start(void)
{
    executor = options.seeded ? &seeded_executor : &parallel_executor;
    executor->start();
}

void send_to_thread(struct envelope *envelope)
{
    if (LIKELY(this_carrier))
        parallel_send(envelope);
    else
        executor->send(envelope);
}

void adopt_ticket(cap_ticket *ticket)
{
    executor->adopt_ticket(ticket);
}

void resume_ticket(cap_ticket *ticket)
{
    executor->resume_ticket(ticket);
    send_now();
}

void send_now(void)
{
    if (layout.process_count > 1)
        transport_flush();
}

void visit_threads(void (*visit)(struct station *), void (*then)(void *), void *context)
{
    struct errand *errand = errand_new(visit, then, context);
    executor->visit(errand);
    errand_release(errand);
}

void request_tick(struct station *station)
{
    executor->request_tick(station);
}

void executor_stop_threads(bool may_wait)
{
    executor->stop_threads(may_wait);
}

uint64_t vary(uint64_t usual, uint64_t bound)
{
    return LIKELY(this_carrier) ? usual : executor->vary(usual, bound);
}

void executor_forget_process(int process)
{
    executor->forget_process(process);
}

void executor_follow_routes(int revived)
{
    executor->follow_routes(revived);
}

bool executor_await(signal_word *word, uint64_t deadline)
{
    return executor->await(word, deadline);
}

void executor_raise(signal_word *word)
{
    executor->raise(word);
}
