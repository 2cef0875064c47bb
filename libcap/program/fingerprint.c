// Tells one build of a program from another. It is FNV-1a, and guards against mistakes, not malice.

#include "registry.h"
#include "tokens/checks.h"

#include <string.h>

// Changes whenever the tables or the messages between processes do.
enum { PROTOCOL_VERSION = 2 };

static void mix_bytes(uint64_t *print, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *print = (*print ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
}

// Its bytes are mixed as they lie, so byte order counts too.
static void mix_number(uint64_t *print, uint64_t number)
{
    mix_bytes(print, &number, sizeof number);
}

static void mix_text(uint64_t *print, const char *text)
{
    mix_bytes(print, text, strlen(text) + 1);
}

// The types whose fields are being mixed, since one may hold an open array of itself.
struct enclosing_type {
    const cap_rt_type *type;
    const struct enclosing_type *outer;
};

static void mix_type(uint64_t *print, const cap_rt_type *type, const struct enclosing_type *outer)
{
    mix_number(print, type ? type->digest : 0);
    mix_number(print, type ? type->size : 0);
    for (const struct enclosing_type *other = outer; other; other = other->outer)
        if (other->type == type)
            return;
    for (int i = 0; type && i < type->field_count; i++) {
        mix_number(print, type->fields[i].offset);
        mix_number(print, type->fields[i].element.cap_size_);
        mix_type(print, type->fields[i].element.cap_type_, &(struct enclosing_type){type, outer});
    }
}

static void mix_process(uint64_t *print, const cap_rt_process *type)
{
    mix_text(print, type->name);
    for (int i = 0; i < type->member_count; i++) {
        mix_text(print, type->members[i].name);
        mix_number(print, (uint64_t)type->members[i].shape);
        mix_number(print, (uint64_t)type->members[i].count);
        mix_process(print, type->members[i].type);
    }
}

static void mix_step(uint64_t *print, const struct step *step)
{
    if (step == step->owner->first) {
        mix_text(print, step->owner->source->name);
        mix_number(print, step->owner->source->digest);
        mix_number(print, step->owner->scope_size);
        mix_number(print, step->owner->loop ? step->owner->loop->values_size : 0);
    }
    mix_number(print, (uint64_t)step->source.kind);
    mix_type(print, step->source.type, NULL);
    for (int i = 0; step->source.collective && i < step->source.collective->source_count; i++)
        mix_type(print, step->source.collective->sources[i].part_type, NULL);
}

uint64_t take_fingerprint(void)
{
    uint64_t print = 0xcbf29ce484222325;
    mix_number(&print, PROTOCOL_VERSION);
    mix_number(&print, sizeof(void *));
    mix_number(&print, CHECKING);
    for (uint32_t i = 0; i < program.instance_count; i++) {
        mix_text(&print, program.instances[i]->name);
        mix_process(&print, program.instances[i]->type);
    }
    for (uint32_t i = 0; i < program.step_count; i++)
        mix_step(&print, &program.steps[i]);
    for (uint32_t i = 0; i < program.shared_count; i++) {
        mix_text(&print, program.shared[i]->name);
        mix_number(&print, program.shared[i]->size);
        mix_type(&print, program.shared[i]->type, NULL);
    }
    mix_number(&print, program.global_count);
    return print;
}
