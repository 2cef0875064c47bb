// Calls the other processes. A host has several addresses, of which some lead nowhere, so they are tried in the order
// of their promise, each as soon as the one before has failed or has had a head start. The first to prove itself wins.
#include "map/layout.h"
#include "map/options.h"
#include "transport/hosts.h"
#include "transport/tcp/connection.h"

enum { HEAD_START_MS = 250, LOOKUP_HEAD_START_MS = 1000, MAX_REDIALS = 20 };

// Where the next addresses come from.
enum source { FROM_LOOPBACK, FROM_SSH, FROM_NAME, FROM_INTERFACES, EXHAUSTED };

struct call {
    struct link *link;
    int process;
    struct endpoint endpoint;
    enum source source;
    struct addresses candidates, looked_up;
    uint32_t tried;
    struct connection *attempts;
    bool looking_up, was_hung_up_on, over;
    int redials;
    char *failure; // the first
    uv_timer_t head_start, deadline;
    int holders; // its timers, and a look-up
};

static struct call **outgoing; // by process

static void advance(struct call *call);

static void hang_up_except(struct call *call, const struct connection *kept)
{
    for (struct connection *attempt = call->attempts, *next; attempt; attempt = next) {
        next = attempt->next;
        if (attempt != kept)
            connection_close(attempt);
    }
}

static void let_go(struct call *call)
{
    if (--call->holders > 0)
        return;
    free(call->failure);
    free(call);
}

static void on_timer_closed(uv_handle_t *timer)
{
    let_go(timer->data);
}

static void end_call(struct call *call)
{
    call->over = true;
    outgoing[call->process] = NULL;
    hang_up_except(call, NULL);
    uv_close((uv_handle_t *)&call->head_start, on_timer_closed);
    uv_close((uv_handle_t *)&call->deadline, on_timer_closed);
}

// Takes over `cause`.
static void fail(struct call *call, char *cause)
{
    end_call(call);
    link_break(call->link, cause);
    free(cause);
}

static void on_deadline(uv_timer_t *timer)
{
    struct call *call = timer->data;
    fail(call, format_text("no answer on TCP port %u within %g s (--cap-timeout); is there a firewall?",
                           call->endpoint.port, options.timeout));
}

static void on_head_start_over(uv_timer_t *timer)
{
    advance(timer->data);
}

static bool approve(struct connection *attempt)
{
    if (attempt->handshake.stage == AWAITING_CONSENT)
        hang_up_except(attempt->owner, attempt);
    return true;
}

static void on_over(struct connection *attempt, const char *failure)
{
    struct call *call = attempt->owner;
    if (!failure) {
        end_call(call);
        return;
    }
    if (!call->failure) {
        char *place = describe_address(attempt->address, (uint16_t)call->endpoint.port);
        call->failure = format_text("%s: %s", place, failure);
        free(place);
    }
    call->was_hung_up_on |= attempt->established && attempt->handshake.stage != HANDSHAKE_REFUSED;
    control_after(&call->head_start, 0, on_head_start_over);
}

static void on_connected(uv_connect_t *request, int status)
{
    struct connection *attempt = request->data;
    if (uv_is_closing((uv_handle_t *)&attempt->socket))
        return;
    if (status < 0)
        connection_fail(attempt, uv_strerror(status));
    else
        connection_shake_hands(attempt);
}

static void try_address(struct call *call, struct in6_addr address)
{
    struct connection *attempt = connection_create(&call->attempts);
    struct sockaddr_storage place = socket_address(address, (uint16_t)call->endpoint.port);
    attempt->owner = call;
    attempt->link = call->link;
    attempt->address = address;
    attempt->approve = approve;
    attempt->on_over = on_over;
    handshake_call(&attempt->handshake, (struct identity){layout.self, links_setup.life},
                   (struct identity){call->process, call->link->life});
    // Loopback never leads nowhere, so only its failure is a reason to try others.
    struct in6_addr loopback = loopback_address();
    if (memcmp(&address, &loopback, sizeof address) != 0)
        control_after(&call->head_start, HEAD_START_MS, on_head_start_over);
    int status = uv_tcp_connect(&attempt->request, &attempt->socket, (const struct sockaddr *)&place, on_connected);
    if (status < 0)
        connection_fail(attempt, status == UV_EMFILE ? describe_error(-status) : uv_strerror(status));
}

static void add_candidates(struct call *call, const struct addresses *addresses)
{
    for (uint32_t i = 0; i < MIN(addresses->count, MAX_ADDRESSES); i++)
        addresses_add(&call->candidates, addresses->address[i]);
}

static void on_looked_up(void *argument)
{
    struct call *call = argument;
    call->looking_up = false;
    add_candidates(call, &call->looked_up);
    advance(call);
    let_go(call);
}

// Not uv_getaddrinfo, whose thread pool exit() would wait for while a name server keeps silent.
static void *look_up_host(void *argument)
{
    struct call *call = argument;
    char *host = host_destination(call->process);
    call->looked_up = look_up(host);
    free(host);
    control_call(on_looked_up, call);
    return NULL;
}

// Returns false if the addresses will come later.
static bool draw_on_next_source(struct call *call)
{
    bool same_host = share_a_host(call->process, layout.self);
    enum source source = call->source;
    call->source = same_host ? EXHAUSTED : source + 1;
    if (source == FROM_LOOPBACK && (same_host || call->endpoint.machine == this_machine())) {
        addresses_add(&call->candidates, loopback_address());
    } else if (source == FROM_SSH) {
        add_candidates(call, &call->endpoint.proven);
    } else if (source == FROM_NAME && control_start_thread("cap lookup", look_up_host, call)) {
        call->looking_up = true;
        call->holders++;
        control_after(&call->head_start, LOOKUP_HEAD_START_MS, on_head_start_over);
        return false;
    } else if (source == FROM_INTERFACES) {
        add_candidates(call, &call->endpoint.interfaces);
    }
    return true;
}

static void advance(struct call *call)
{
    if (call->over || (call->attempts && call->attempts->handshake.stage == AWAITING_CONSENT))
        return;
    // A listener that strangers crowd hangs up on its oldest callers.
    if (call->was_hung_up_on && call->tried == call->candidates.count && call->redials++ < MAX_REDIALS)
        call->tried = 0, call->was_hung_up_on = false;
    while (call->tried == call->candidates.count && call->source != EXHAUSTED)
        if (!draw_on_next_source(call))
            return;
    if (call->tried < call->candidates.count)
        try_address(call, call->candidates.address[call->tried++]);
    else if (!call->attempts && !call->looking_up)
        fail(call, format_text("%s", call->failure ? call->failure : "its host has no address but loopback"));
}

void dial(struct link *link, const struct endpoint *endpoint)
{
    if (!outgoing)
        outgoing = allocate_zeroed((size_t)layout.process_count, sizeof(struct call *));
    if (outgoing[link->process])
        end_call(outgoing[link->process]);
    struct call *call = outgoing[link->process] = allocate_zeroed(1, sizeof *call);
    *call = (struct call){.link = link, .process = link->process, .endpoint = *endpoint, .holders = 2};
    uv_timer_init(&control_loop, &call->head_start);
    call->head_start.data = call->deadline.data = call;
    control_after(&call->deadline, (uint64_t)(1000 * MIN(options.timeout, INT32_MAX)), on_deadline);
    advance(call);
}

void dial_no_more(const struct link *link)
{
    if (outgoing && outgoing[link->process] && outgoing[link->process]->link == link)
        end_call(outgoing[link->process]);
}
