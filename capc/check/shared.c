// The rules for shared settings, tokens and hints.
#include "check/reach.h"

static const char *describe(const struct shared *shared)
{
    static const char *const names[] = {"setting", "token", "'min' hint", "'max' hint"};
    return names[shared->kind];
}

static void check_hint(struct unit *unit, const struct shared *shared)
{
    const struct declarator *declarator = shared->declarator;
    const struct declaration *declaration = shared->declaration;
    bool is_record = declaration->tag_keyword && !is(declaration->tag_keyword, "enum");
    if (declarator->star || declarator->bracket || is_record || token_named_by(unit, declaration)) {
        error_at(unit, declarator->text, "a '%s' hint is one integer, float or double", shared->direction->text);
        hint(unit, "keep the bound in the hint, and send what goes with it in a token");
    } else if (!declarator->equals && !is_extern(shared->storage)) {
        error_at(unit, only(declarator->name), "the hint '%s' needs a value to start from", declarator->name->text);
        hint(unit, "give it the worst that there is, as in '%s = %s'", declarator->name->text,
             shared->kind == SHARED_MAX                          ? "0"
             : has_word(declaration->specifiers, "float double") ? "INFINITY"
                                                                 : "INT_MAX");
    }
}

static void check_shared_token(struct unit *unit, const struct shared *shared)
{
    const struct declarator *declarator = shared->declarator;
    const char *name = declarator->name->text;
    const struct token *token = token_named_by(unit, shared->declaration);
    if (!token || declarator->star_count > 1 || declarator->bracket || declarator->parameters) {
        error_at(unit, declarator->text, "shared '%s' is a pointer, but not to a token", name);
        label(unit, "this would mean nothing in another process");
        hint(unit, "put the data in a token, as in 'token TableT { %s values[]; }; shared TableT *%s;'",
             spell_type(&unit->arena, shared->declaration->specifiers), name);
    } else if (declarator->equals &&
               !(is_any(declarator->equals + 1, "NULL nullptr 0") && declarator->equals + 2 == declarator->text.end)) {
        error_at(unit, (struct span){declarator->equals, declarator->text.end}, "a shared token starts as NULL");
        hint(unit, "set it in a function, with 'cap_publish(%s, token)'", name);
    }
}

static void check_setting(struct unit *unit, const struct shared *shared)
{
    const char *name = shared->declarator->name->text, *flaw = flaw_in(unit, shared->declaration);
    if (!flaw)
        return;
    error_at(unit, shared->declarator->text, "the shared setting '%s' %s", name, flaw);
    const struct token *token = token_named_by(unit, shared->declaration);
    hint(unit, "a setting is plain data; for more, declare 'shared %s *%s;' and use cap_publish",
         token ? token->name->text : "TokenT", name);
}

void check_shared(struct unit *unit, const struct shared *list)
{
    struct span specifiers = list->declaration->specifiers;
    for (struct lexeme *at = specifiers.first; at < specifiers.end; at = after(at)) {
        if (is_any(at, "static extern")) {
            error_at(unit, only(at), "'%s' goes before 'shared'", at->text);
        } else if (is_any(at, "typedef _Thread_local thread_local __thread constexpr") ||
                   (is(at, "const") && list->kind != SHARED_TOKEN)) {
            error_at(unit, only(at), "a shared value cannot be '%s'", at->text);
            hint(unit, "remove it; a constant is the same in every process without 'shared'");
        }
    }
    for (const struct shared *shared = list; shared; shared = shared->next)
        (is_hint(shared)                ? check_hint
         : shared->kind == SHARED_TOKEN ? check_shared_token
                                        : check_setting)(unit, shared);
}

void check_publishing(struct unit *unit, struct lexeme *word)
{
    struct lexeme *name = word + 2;
    const struct shared *shared = name->local ? NULL : table_get(&unit->shared, name->text);
    bool improves = is(word, "cap_improve");
    if (!is(name + 1, ",") || !shared) {
        error_at(unit, only(name), "%s takes the name of a shared %s, and a value", word->text,
                 improves ? "hint" : "token or hint");
        struct guess guess = {.wrong = name->text};
        offer_names(unit, &guess, &unit->shared);
        if (shared || name->local || !hint_guess(unit, &guess))
            hint(unit, "declare one at file scope, as in '%s'",
                 improves ? "shared min int best = INT_MAX;" : "shared TableT *table;");
    } else if (shared->kind == SHARED_SETTING || (improves && !is_hint(shared))) {
        error_at(unit, only(name), "%s does not apply to '%s', which is a shared %s", word->text, name->text,
                 describe(shared));
        hint(unit, improves ? "a hint is declared with 'shared min' or 'shared max'"
                            : "assign to it, while no call is in progress");
    }
}

static void check_mention(struct unit *unit, const struct shared *shared, const struct mention *mention)
{
    struct lexeme *word = mention->word;
    if (shared->kind != SHARED_SETTING && mention->access == ACCESS_CHANGE) {
        error_at(unit, only(word), "the shared %s '%s' cannot be assigned", describe(shared), word->text);
        if (is_hint(shared))
            hint(unit, "write 'cap_improve(%s, value)', or 'cap_publish(%s, value)' between calls to set it anew",
                 word->text, word->text);
        else
            hint(unit, "write 'cap_publish(%s, token)', which takes the token over", word->text);
    } else if (is_hint(shared) && mention->access == ACCESS_ESCAPE && is(word - 1, "&")) {
        error_at(unit, (struct span){word - 1, word + 1}, "the hint '%s' is read as a value, not through its address",
                 word->text);
    } else if (mention->access == ACCESS_CHANGE && mention->code->is_parallel) {
        const char *role = mention->code->role;
        (role ? error_at : warning_at)(unit, only(word), "%s cannot change the shared setting '%s'",
                                       role ? role : "what a leaf, split, merge or loop calls", word->text);
        hint(unit, "only the user process assigns it, between calls: give results in a token or a 'reduce' clause, or "
                   "use a 'shared min' or 'shared max' hint");
    }
}

void check_shared_mentions(struct reach *reach)
{
    const struct table *all = &reach->unit->shared;
    for (size_t i = 0; i < all->room; i++)
        for (const struct mention *mention = all->entries[i].name ? table_get(&reach->mentions, all->entries[i].name)
                                                                  : NULL;
             mention; mention = mention->next)
            check_mention(reach->unit, all->entries[i].value, mention);
}
