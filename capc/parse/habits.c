// Slips in C text that capc can explain better than the C compiler, or that the C compiler would let through.
// Most are spellings from the CAP paper, whose language extends C++. Each gets an error that shows the C spelling.
#include "check/check.h"

static struct token *token_called(const struct unit *unit, const struct lexeme *name)
{
    return table_get(&unit->tokens, name->text);
}

static bool is_free_word(const struct unit *unit, const struct lexeme *word)
{
    return !table_get(&unit->macros, word->text) && !table_get(&unit->typedefs, word->text) &&
           !is_any(word - 1, ". ->");
}

static void reject_reference(struct unit *unit, struct lexeme *type)
{
    bool to_pointer = is(type + 1, "*");
    struct lexeme *sign = type + 1 + to_pointer;
    const char *name = is_word(sign + 1) ? sign[1].text : "next";
    error_at(unit, only(sign), "C has no references: write '%s %s%s'", type->text, to_pointer ? "**" : "*", name);
    if (to_pointer)
        hint(unit, "then set it with '*%s = cap_new(%s)', and reach its members as '(*%s)->member'", name, type->text,
             name);
}

// Pairs a constructor's arguments with the token's first members, which is what such constructors mostly do.
static const char *spell_cap_new(struct unit *unit, const struct token *token, struct span arguments)
{
    struct text text = {0};
    text_format(&text, "cap_new(%s", token->name->text);
    const struct declaration *member = token->members;
    const struct declarator *declarator = member ? member->declarators : NULL;
    while (!is_empty(arguments)) {
        text_format(&text, ", .%s = %s", declarator && declarator->name ? declarator->name->text : "member",
                    spell(&unit->arena, take_until(&arguments, ",")));
        if (declarator && !(declarator = declarator->next) && (member = member->next))
            declarator = member->declarators;
    }
    text_format(&text, ")");
    return text_finish(&text, &unit->arena);
}

static void check_new(struct unit *unit, struct lexeme *word)
{
    bool is_bracketed = is(word + 1, "(") && is(word + 3, ")");
    const struct token *token = token_called(unit, word + 1 + is_bracketed);
    if (token) {
        struct span arguments = is(word + 2, "(") ? inside(word + 2) : (struct span){0};
        error_at(unit, only(word), "C has no 'new': write '%s'", spell_cap_new(unit, token, arguments));
        struct lexeme *end = is_bracketed ? word + 4 : is(word + 2, "(") ? after(word + 2) : word + 2;
        fix(unit, (struct span){word, end}, "%s", spell_cap_new(unit, token, arguments));
    } else if (is_word(word + 1) && is(word - 1, "=")) {
        error_at(unit, only(word),
                 "C has no 'new': use cap_new for a token, cap_resize for its open arrays, and malloc for the rest");
    }
}

static void check_delete(struct unit *unit, struct lexeme *word)
{
    if (is_word(word + 1) && is_any(word + 2, "; -> [") && is_any(word - 1, "; { } ) else") && word->depth > 0) {
        struct lexeme *end = word + 2;
        while (end->kind != LEXEME_EDGE && !is_closer(end) && !is(end, ";") && end->line == word->line)
            end = after(end);
        error_at(unit, only(word), "C has no 'delete': write 'cap_delete(%s)'",
                 spell(&unit->arena, (struct span){word + 1, end}));
        fix(unit, (struct span){word, end}, "cap_delete(%s)", spell(&unit->arena, (struct span){word + 1, end}));
    }
}

void check_initialisers(struct unit *unit, const struct token *token, struct span initialisers)
{
    while (!is_empty(initialisers)) {
        struct span one = take_until(&initialisers, ",");
        if (is(one.first, ".") && is(one.first + 2, "=") && table_get(&token->open_arrays, one.first[1].text)) {
            error_at(unit, one, "'%s' is an open array, which starts empty and cannot be set like this",
                     one.first[1].text);
            hint(unit, "fill it afterwards, as in 'cap_assign(token->%s, pointer, count)'", one.first[1].text);
        }
    }
}

static void check_cap_new(struct unit *unit, struct lexeme *word)
{
    struct lexeme *name = word + 2;
    const struct token *token = token_called(unit, name);
    if (token) {
        if (is(name + 1, "("))
            error_at(unit, group(name + 1), "C has no constructors: write '%s'",
                     spell_cap_new(unit, token, inside(name + 1)));
        check_initialisers(unit, token, inside(word + 1));
    } else if (is_word(name) && !table_get(&unit->macros, name->text) && !is_conditional(name)) {
        error_at(unit, only(name), "cap_new makes tokens, and no token '%s' has been declared", name->text);
        struct guess guess = {.wrong = name->text};
        offer_names(unit, &guess, &unit->tokens);
        hint_guess(unit, &guess);
    }
}

void check_word(struct unit *unit, struct lexeme *word)
{
    if (is(word, "cap_new") && is(word + 1, "("))
        check_cap_new(unit, word);
    else if (is(word, "new") && is_free_word(unit, word))
        check_new(unit, word);
    else if (is(word, "delete") && is_free_word(unit, word))
        check_delete(unit, word);
    else if ((is(word + 1, "&") || (is(word + 1, "*") && is(word + 2, "&"))) && is_any(word - 1, "( , const") &&
             token_called(unit, word))
        reject_reference(unit, word);
}

bool reject_near_declaration(struct unit *unit, struct lexeme *word)
{
    if (is(word + 1, "::") && token_called(unit, word)) {
        error_at(unit, (struct span){word, word + 3}, "C has no constructors or member functions");
        hint(unit, "write an ordinary function; 'cap_new(%s, .member = value)' makes a token", word->text);
    } else if (is(word + 1, "::") && table_get(&unit->processes, word->text)) {
        const struct process *owner = table_get(&unit->processes, word->text);
        error_at(unit, (struct span){word, word + 3}, "the definition of an operation starts with '%soperation'",
                 owner->members ? "" : "leaf ");
        hint(unit, "write '%soperation %s::%s in ... out ...'", owner->members ? "" : "leaf ", word->text,
             word[2].text);
    } else if (is_word(word + 1) && is(word + 2, "{") && (is_any(word - 1, "; } #") || word[-1].kind == LEXEME_EDGE) &&
               is_free_word(unit, word) && !is_any(word, "struct union enum")) {
        struct guess guess = {.wrong = word->text};
        guess_offer(&guess, "token");
        guess_offer(&guess, "process");
        if (!guess.best)
            return false;
        error_at(unit, only(word), "'%s' starts no declaration; did you mean '%s'?", word->text, guess.best);
    } else {
        return false;
    }
    return true;
}

static bool is_constexpr(const struct unit *unit, const struct lexeme *name)
{
    const struct global *global = table_get(&unit->variables_by_name, name->text);
    return global && has_word(global->declaration->specifiers, "constexpr");
}

// In C++, `const int N = 4;` can size an array. In C it cannot.
void check_is_constant(struct unit *unit, struct span text)
{
    for (struct lexeme *at = text.first; at < text.end && !is_any(at, "sizeof __typeof__ typeof"); at++) {
        struct lexeme *constant = is_word(at) && is_free_word(unit, at) ? table_get(&unit->globals, at->text) : NULL;
        if (constant && is(constant + 1, "=") && !is_conditional(constant) && !is(at - 1, "(") &&
            !is_constexpr(unit, at)) {
            error_at(unit, only(at), "in C, a variable such as '%s' cannot give an array's size, even if it is const",
                     at->text);
            note_at(unit, only(constant), "declare it as 'enum { %s = %s };'", at->text,
                    is(constant + 3, ";") ? constant[2].text : "...");
        }
    }
}

// Leaf bodies

static void check_leaf_returns_nothing(struct unit *unit, const struct signature *signature, struct lexeme *word)
{
    const struct lexeme *output = signature->out.name;
    if (output && (is(word + 1, "cap_new") ||
                   (is(word + 2, ";") &&
                    (is(word + 1, output->text) || (signature->in.name && is(word + 1, signature->in.name->text)))))) {
        error_at(unit, only(word), "a leaf returns no value");
        hint(unit, "its output is whatever '%s' points to at the end: assign to that, and write 'return;'",
             output->text);
    }
}

void check_leaf_body(struct unit *unit, const struct definition *definition)
{
    const struct lexeme *input = definition->signature.in.name;
    struct span body = inside(definition->brace);
    for (struct lexeme *at = body.first; at < body.end; at++) {
        if (is(at, "return"))
            check_leaf_returns_nothing(unit, &definition->signature, at);
        if (!input || !is(at, input->text) || is_any(at - 1, ". ->"))
            continue;
        if (is(at + 1, "=") || is_any(at - 1, "& out")) {
            input = NULL; // from here on the name may mean another token
        } else if (is(at - 2, "cap_delete") && is(at + 1, ")") && !is_void(port_type(definition->signature.in))) {
            warning_at(unit, (struct span){at - 2, at + 2},
                       "this deletes the leaf's input, which the runtime deletes too");
            hint(unit, "remove it");
        }
    }
}
