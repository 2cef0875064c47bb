#include "request.h"

#include "map/layout.h"

struct open_request {
    struct request request;
    uint64_t number;
    bool *is_awaited; // for each process
    int awaited;
    struct open_request *next;
};

static request_handler *handlers[REQUEST_KINDS];

static struct {
    pthread_mutex_t lock;
    pthread_cond_t answered;
    struct open_request *open;
    uint64_t made;
    bool *is_given_up;
} requests = {.lock = PTHREAD_MUTEX_INITIALIZER, .answered = PTHREAD_COND_INITIALIZER};

void request_register(enum request_kind kind, request_handler *handler)
{
    handlers[kind] = handler;
}

static void stop_awaiting(struct open_request *open, int process)
{
    open->awaited -= open->is_awaited[process];
    open->is_awaited[process] = false;
    if (open->awaited == 0)
        pthread_cond_broadcast(&requests.answered);
}

static void take_answer(uint64_t number, int from, struct reader *answer)
{
    pthread_mutex_lock(&requests.lock);
    for (struct open_request *open = requests.open; open; open = open->next) {
        if (open->number != number || !open->is_awaited[from])
            continue;
        if (open->request.take_answer)
            open->request.take_answer(open->request.context, answer);
        stop_awaiting(open, from);
    }
    pthread_mutex_unlock(&requests.lock);
}

static struct reader read_back(const struct writer *writer)
{
    return writer ? (struct reader){writer->start, writer->at, false} : (struct reader){0};
}

void request_answer(uint64_t request, struct writer *answer)
{
    if (layout.self == USER_PROCESS) {
        struct reader reader = read_back(answer);
        take_answer(request, USER_PROCESS, &reader);
    } else {
        struct outgoing message;
        message_begin(&message, USER_PROCESS, MESSAGE_REPLY);
        put_number(&message.head, request);
        if (answer)
            put_bytes(&message.head, answer->start, written(answer));
        message_send(&message, NULL, NULL);
        transport_flush();
    }
    if (answer)
        writer_close(answer);
}

static void ask(int process, struct request request, uint64_t number)
{
    struct outgoing message;
    message_begin(&message, process, MESSAGE_REQUEST);
    put_number(&message.head, request.kind);
    put_number(&message.head, number);
    if (request.body)
        put_bytes(&message.head, request.body->start, written(request.body));
    message_send(&message, NULL, NULL);
}

void request_and_wait(struct request request)
{
    size_t count = (size_t)layout.process_count;
    struct open_request open = {.request = request, .is_awaited = allocate_zeroed(2 * count, sizeof(bool))};
    bool *is_asked = open.is_awaited + count;
    pthread_mutex_lock(&requests.lock);
    for (int process = 0; process < layout.process_count; process++) {
        is_asked[process] = open.is_awaited[process] =
            !requests.is_given_up[process] &&
            (request.process == EVERY_PROCESS ? process_is_alive(process) : request.process == process);
        open.awaited += is_asked[process];
    }
    open.number = ++requests.made;
    open.next = requests.open;
    requests.open = &open;
    pthread_mutex_unlock(&requests.lock);

    for (int process = USER_PROCESS + 1; process < layout.process_count; process++)
        if (is_asked[process])
            ask(process, request, open.number);
    if (layout.process_count > 1)
        transport_flush();
    struct reader body = read_back(request.body);
    if (is_asked[USER_PROCESS])
        handlers[request.kind](open.number, &body);
    if (request.body)
        writer_close(request.body);

    pthread_mutex_lock(&requests.lock);
    while (open.awaited)
        pthread_cond_wait(&requests.answered, &requests.lock);
    struct open_request **link = &requests.open;
    while (*link != &open)
        link = &(*link)->next;
    *link = open.next;
    pthread_mutex_unlock(&requests.lock);
    free(open.is_awaited);
}

void requests_give_up_on(int process)
{
    pthread_mutex_lock(&requests.lock);
    requests.is_given_up[process] = true;
    for (struct open_request *open = requests.open; open; open = open->next)
        stop_awaiting(open, process);
    pthread_mutex_unlock(&requests.lock);
}

void requests_count_on(int process)
{
    pthread_mutex_lock(&requests.lock);
    requests.is_given_up[process] = false;
    pthread_mutex_unlock(&requests.lock);
}

static bool receive_request(struct message *message)
{
    request_handler *handler = handlers[get_below(&message->head, REQUEST_KINDS)];
    uint64_t number = get_number(&message->head);
    if (message->head.is_bad || message->from != USER_PROCESS || !handler)
        return false;
    handler(number, &message->head);
    return true;
}

static bool receive_reply(struct message *message)
{
    uint64_t number = get_number(&message->head);
    if (layout.self != USER_PROCESS)
        return false;
    take_answer(number, message->from, &message->head);
    message->head.at = message->head.end;
    return true;
}

static void answer_at_once(uint64_t request, struct reader *body)
{
    (void)body;
    request_answer(request, NULL);
}

void requests_start(void)
{
    requests.is_given_up = allocate_zeroed((size_t)layout.process_count, sizeof *requests.is_given_up);
    message_register(MESSAGE_REQUEST, receive_request);
    message_register(MESSAGE_REPLY, receive_reply);
    request_register(REQUEST_NOTHING, answer_at_once);
}
