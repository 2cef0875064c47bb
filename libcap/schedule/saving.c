#include "saving.h"

#include "frames.h"

static _Atomic call_id wishes[MAX_CALLS];

void wish_to_save(call_id call)
{
    atomic_store(&wishes[call % MAX_CALLS], call);
}

bool take_wish_to_save(call_id call)
{
    return atomic_compare_exchange_strong(&wishes[call % MAX_CALLS], &call, 0);
}

static void save_thread(struct writer *out, uint32_t node)
{
    put_text(out, layout.nodes[node].instance->name);
    put_text(out, layout.nodes[node].name);
}

static uint32_t load_thread(struct reader *in)
{
    const char *instance = get_text(in), *name = get_text(in);
    for (uint32_t node = 0; node < layout.node_count; node++)
        if (strcmp(layout.nodes[node].name, name) == 0 && strcmp(layout.nodes[node].instance->name, instance) == 0)
            return node;
    return NO_NODE;
}

void save_heading(struct writer *out, struct run *run)
{
    struct envelope *input = run->input;
    writer_open(out);
    save_thread(out, run->station->node);
    put_number(out, input->step->number);
    put_number(out, input->top);
    put_frames(out, input, save_thread);
    put_token(out, run->result);
}

// Never 0.
static uint64_t digest_of_counts(void)
{
    uint64_t digest = 0;
    for (uint32_t node = 0; node < layout.node_count; node++)
        digest = (digest ^ (uint32_t)layout.nodes[node].index) * 0x100000001b3 + 1;
    return digest | 1ULL << 63;
}

void save_ending(struct writer *out, struct run *run)
{
    uint64_t counts = run->depends_on_counts ? digest_of_counts() : 0;
    put_bytes(out, &counts, sizeof counts);
    deliver_checkpoint(run->input->call, bytes_written(out));
}

bool suits_counts(const bytes_token *saved)
{
    uint64_t counts = 0;
    if (saved->bytes.cap_count_ >= sizeof counts)
        memcpy(&counts, (const char *)saved->bytes.cap_data_ + saved->bytes.cap_count_ - sizeof counts, sizeof counts);
    return !counts || counts == digest_of_counts();
}

static const cap_rt_type *result_type_at(const struct step *step)
{
    return step->source.construct ? step->source.construct->result_type : NULL;
}

// Reads as far as the kind's own part. The reader turns bad if a thread is missing.
static struct envelope *load_heading(struct reader *in, const struct envelope *model, void **result)
{
    uint32_t home = load_thread(in);
    const struct step *step = &program.steps[get_below(in, program.step_count)];
    uint32_t top = get_below(in, MAX_FRAME_BYTES + 1);
    struct envelope *input = envelope_like(model, top + frame_size(step->owner));
    input->holder = home == NO_NODE ? program.caller.root : home;
    input->step = step;
    input->top = top;
    get_frames(in, input, load_thread);
    *result = get_token(in, result_type_at(step));
    input->token = get_token(in, step->source.type);
    if (step->arrival != ARRIVAL_CONSTRUCT)
        reject(in);
    return input;
}

struct envelope *load_input(const bytes_token *saved, const struct envelope *model)
{
    struct reader in = read_bytes(saved);
    void *result;
    struct envelope *input = load_heading(&in, model, &result);
    cap_delete(result);
    if (!in.is_bad)
        return input;
    envelope_free(input);
    return NULL;
}

enum run_state start_from_saved(struct run *run)
{
    struct envelope *input = run->input;
    bytes_token *saved = input->token;
    struct reader in = read_bytes(saved);
    struct envelope *copy = load_heading(&in, input, &run->result);
    input->kind = ENVELOPE_TOKEN;
    input->token = copy->token;
    copy->token = NULL;
    envelope_free(copy);
    if (observing)
        input->cause = observe_mark(MARK_RESUME, run->station->node, input->cause, 0);
    enum run_state state = run->kind->start(run, &in);
    cap_delete(saved);
    return state;
}

void save_part(struct writer *out, struct envelope *part)
{
    put_number(out, part->step->number);
    put_bytes(out, scope_of(part), part->step->owner->scope_size);
    put_token(out, part->token);
}

struct envelope *load_part(struct reader *in, struct run *run)
{
    const struct step *step = &program.steps[get_below(in, program.step_count)];
    if (step->owner != run->input->step->owner)
        reject(in);
    if (in->is_bad)
        return NULL;
    struct envelope *part = run_new_part(run, step, NULL);
    get_bytes(in, scope_of(part), step->owner->scope_size);
    part->token = get_token(in, step->source.type);
    part->cause = run->input->cause;
    return part;
}

void run_check_loaded(struct run *run, struct reader *in)
{
    uint64_t counts = 0;
    get_bytes(in, &counts, sizeof counts);
    run->depends_on_counts = counts != 0;
    if (!read_whole(in))
        run_fail(run, "the checkpoint does not fit this construct");
}
