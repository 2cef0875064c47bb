#include "values.h"

#include "map/options.h"
#include "messages/request.h"
#include "schedule/failure.h"

static struct {
    pthread_mutex_t lock;
    void **settings; // by position in program.shared: what the other processes have
    bool *is_new;    // a token that they lack
    void **globals;  // by position in program.globals: as they were before main
    bool *has_changed;
} values = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *copy_bytes(const void *bytes, size_t size)
{
    return memcpy(allocate_zeroed(1, size), bytes, size);
}

void values_prepare(void)
{
    values.settings = allocate_zeroed(program.shared_count, sizeof *values.settings);
    values.is_new = allocate_zeroed(program.shared_count, sizeof *values.is_new);
    values.globals = allocate_zeroed(program.global_count, sizeof *values.globals);
    values.has_changed = allocate_zeroed(program.global_count, sizeof *values.has_changed);
    for (uint32_t i = 0; i < program.global_count && (layout.mapped_process_count > 1 || options.checkpoint); i++)
        values.globals[i] = copy_bytes(program.globals[i]->address, program.globals[i]->size);
    if (layout.mapped_process_count < 2)
        return;
    for (uint32_t i = 0; i < program.shared_count; i++) {
        if (program.shared[i]->kind == cap_rt_setting)
            values.settings[i] = copy_bytes(program.shared[i]->address, program.shared[i]->size);
        values.is_new[i] = program.shared[i]->kind == cap_rt_shared_token && *(void **)program.shared[i]->address;
    }
}

bool global_has_changed(uint32_t number)
{
    return memcmp(values.globals[number], program.globals[number]->address, program.globals[number]->size) != 0;
}

static void replace_token(const cap_rt_shared *shared, void *token)
{
    void *old = *(void **)shared->address;
    *(void **)shared->address = token;
    if (old != token)
        cap_delete(old);
}

void values_publish_token(const cap_rt_shared *shared, void *token)
{
    pthread_mutex_lock(&values.lock);
    replace_token(shared, token);
    for (uint32_t i = 0; values.is_new && i < program.shared_count; i++)
        values.is_new[i] |= program.shared[i] == shared;
    pthread_mutex_unlock(&values.lock);
}

static void delete_sent_token(void *token)
{
    cap_delete(token);
}

static void send_token(int process, uint32_t number)
{
    void *token = token_share(*(void **)program.shared[number]->address);
    struct outgoing message;
    message_begin(&message, process, MESSAGE_SHARED_TOKEN);
    put_number(&message.head, number);
    put_number(&message.head, token != NULL);
    if (token)
        pack_token(&message.packing, token_type(token), token);
    if (observing)
        observe_send(process, written(&message.head) + message.pieces.bytes);
    message_send(&message, delete_sent_token, token);
}

static void land_token(void *token, uint64_t number, int from, bool whole)
{
    (void)from;
    if (whole)
        replace_token(program.shared[number], token);
    else
        cap_delete(token);
}

static bool receive_token(struct message *message)
{
    message->label = get_below(&message->head, program.shared_count);
    if (message->head.is_bad || program.shared[message->label]->kind != cap_rt_shared_token)
        return false;
    message->cargo =
        get_below(&message->head, 2) ? unpack_token(&message->packing, program.shared[message->label]->type) : NULL;
    message->landed = land_token;
    return true;
}

static _Atomic(const cap_rt_global *) *mark_of(const cap_rt_reading *reading)
{
    for (struct step *step = program.steps; step < program.steps + program.step_count; step++)
        if (step == step->owner->first &&
            (reading->owner == step->owner->source || reading->owner == step->owner->loop))
            return &step[reading->step].changed[reading->when];
    return NULL;
}

static void mark_readers(void)
{
    bool any = false;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < program.global_count; i++) {
            const cap_rt_global *global = program.globals[i];
            any |= values.has_changed[i];
            for (int r = 0; r < global->reading_count && values.has_changed[i] == pass; r++) {
                _Atomic(const cap_rt_global *) *mark = mark_of(&global->readings[r]);
                if (mark && (pass || atomic_load(mark) == global))
                    atomic_store(mark, pass ? global : NULL);
            }
        }
    }
    atomic_store(&globals_have_changed, any);
}

// The settings that are listed, then whether each global has changed.
static void take_values(uint64_t request, struct reader *body)
{
    for (uint32_t number; (number = get_below(body, program.shared_count + 1ULL)) > 0;) {
        const cap_rt_shared *setting = program.shared[number - 1];
        if (layout.self != USER_PROCESS)
            get_bytes(body, setting->address, setting->size);
        else
            body->at += setting->size;
    }
    for (uint32_t i = 0; i < program.global_count; i++)
        values.has_changed[i] = get_below(body, 2);
    mark_readers();
    request_answer(request, NULL);
}

// Returns whether any has changed, or changed back, since the last time.
static bool compare_globals(void)
{
    bool is_news = false;
    for (uint32_t i = 0; i < program.global_count; i++) {
        bool has_changed = global_has_changed(i);
        is_news |= has_changed != values.has_changed[i];
        values.has_changed[i] = has_changed;
    }
    return is_news;
}

static void put_setting(struct writer *body, uint32_t number)
{
    put_number(body, number + 1);
    put_bytes(body, values.settings[number], program.shared[number]->size);
}

static void finish_and_send(struct writer *body, int process)
{
    put_number(body, 0);
    for (uint32_t i = 0; i < program.global_count; i++)
        put_number(body, values.has_changed[i]);
    request_and_wait((struct request){.kind = REQUEST_SHARE, .process = process, .body = body});
}

static void send_differences(uint32_t shared_count)
{
    if (layout.mapped_process_count < 2 || !(shared_count | program.global_count))
        return;
    struct writer body;
    writer_open(&body);
    pthread_mutex_lock(&values.lock);
    bool is_news = compare_globals();
    for (uint32_t i = 0; i < shared_count; i++) {
        const cap_rt_shared *shared = program.shared[i];
        if (values.settings[i] && memcmp(values.settings[i], shared->address, shared->size) != 0) {
            memcpy(values.settings[i], shared->address, shared->size);
            put_setting(&body, i);
        }
        for (int process = USER_PROCESS + 1; values.is_new[i] && process < layout.process_count; process++)
            if (process_is_alive(process))
                send_token(process, i);
        is_news |= values.is_new[i];
        values.is_new[i] = false;
    }
    if (is_news || written(&body))
        finish_and_send(&body, EVERY_PROCESS);
    pthread_mutex_unlock(&values.lock);
}

void values_send_changes(void)
{
    send_differences(program.shared_count);
}

void values_check_globals(void)
{
    send_differences(0);
}

void values_lock(void)
{
    pthread_mutex_lock(&values.lock);
}

void values_unlock(void)
{
    pthread_mutex_unlock(&values.lock);
}

void values_send_all(int process)
{
    struct writer body;
    writer_open(&body);
    for (uint32_t i = 0; i < program.shared_count; i++) {
        if (values.settings[i])
            put_setting(&body, i);
        else if (program.shared[i]->kind == cap_rt_shared_token)
            send_token(process, i);
    }
    finish_and_send(&body, process);
}

void values_start(void)
{
    if (!values.has_changed) // in a worker
        values.has_changed = allocate_zeroed(program.global_count, sizeof *values.has_changed);
    message_register(MESSAGE_SHARED_TOKEN, receive_token);
    request_register(REQUEST_SHARE, take_values);
}
