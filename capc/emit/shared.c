// Shared values, and the table of the ordinary globals that the runtime watches.
#include "check/check.h"
#include "emit/emitter.h"

static void emit_declaration(struct emitter *emitter, const struct item *item, const struct shared *shared,
                             struct span declarators)
{
    const char *qualifier = is_hint(shared) ? "_Atomic "
                            : shared->kind == SHARED_TOKEN && !has_word(shared->declaration->specifiers, "const")
                                ? "const "
                                : "";
    emit_line_for(emitter, item->text.first, "__extension__ %s %s", shared->storage ? shared->storage->text : "",
                  qualifier);
    emit_span(emitter, shared->declaration->specifiers);
    emit(emitter, " ");
    emit_span(emitter, declarators);
    emit(emitter, ";");
}

static void emit_description(struct emitter *emitter, const struct shared *shared)
{
    static const char *const kinds[] = {"setting", "token", "min", "max"};
    const struct lexeme *name = shared->declarator->name;
    const char *storage = shared->storage ? shared->storage->text : "";
    emit_line_for(emitter, name, "cap_rt_declare_shared(%s, cap_rt_is_%s); ", name->text, kinds[shared->kind]);
    if (is_extern(shared->storage))
        emit(emitter, "extern cap_rt_shared cap_shared_%s;", name->text);
    else if (shared->kind == SHARED_SETTING)
        emit(emitter, "cap_rt_define_setting(%s, %s, %s)", storage, name->text,
             spell_element(emitter, name->text, shared->declarator));
    else if (shared->kind == SHARED_TOKEN)
        emit(emitter, "cap_rt_define_token(%s, %s, %s)", storage, name->text, shared->declaration->type_name->text);
    else
        emit(emitter, "cap_rt_define_hint(%s, %s, %c)", storage, name->text, shared->kind == SHARED_MIN ? '<' : '>');
}

// A type that the declaration defines may be defined only once.
void emit_shared(struct emitter *emitter, const struct item *item)
{
    const struct declaration *declaration = item->shared->declaration;
    if (declaration->body)
        emit_declaration(emitter, item, item->shared,
                         (struct span){declaration->specifiers.end, declaration->text.end});
    for (const struct shared *shared = item->shared; shared; shared = shared->next) {
        if (!declaration->body)
            emit_declaration(emitter, item, shared, shared->declarator->text);
        emit_description(emitter, shared);
    }
}

void emit_presence(struct emitter *emitter, const struct item *item)
{
    if (emitter->unit->watches_globals)
        emit_own_line(emitter, "#define cap_has_%d\n", item->order);
}

static void emit_reading(struct emitter *emitter, const struct reading *reading)
{
    static const char *const moments[] = {"en_route", "at_work", "in_merge"};
    const struct item *owner = reading->owner;
    emit(emitter, "#ifdef cap_has_%d\n", owner->order);
    if (owner->kind == ITEM_LOOP)
        emit(emitter, "    {&cap_loop%d", owner->loop->number);
    else
        emit(emitter, "    {&cap_operation_%s", symbol_of(emitter, owner->definition->operation));
    emit(emitter, ", %d, cap_rt_read_%s},\n#endif\n", reading->row ? *reading->row + reading->offset : 0,
         moments[reading->when]);
}

void emit_watched_globals(struct emitter *emitter)
{
    for (const struct global *global = emitter->unit->variables; global; global = global->next) {
        if (!global->readings)
            continue;
        const struct lexeme *name = global->declarator->name;
        emit_own_line(emitter, "#ifdef cap_has_%d\nstatic const cap_rt_reading cap_readings_%s[] = {\n",
                      global->declaration->text.end->item->order, name->text);
        for (const struct reading *reading = global->readings; reading; reading = reading->next)
            emit_reading(emitter, reading);
        emit(emitter, "    {0, 0, 0}};");
        emit_line_for(emitter, name, "cap_rt_watch_global(%s)\n#endif\n", name->text);
        emitter->line = 0;
    }
}
