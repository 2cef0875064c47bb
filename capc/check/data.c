// What tokens, thread variables and parameters may hold. Whatever travels must be plain data.
#include "check/check.h"

#include <string.h>

// Why a C type is not plain data.
struct flaw {
    enum { NO_FLAW, HOLDS_POINTER, HOLDS_OPEN_ARRAY } kind;
    struct span place;
    const struct declarator *declarator; // of a pointer
};

struct token *token_named_by(const struct unit *unit, const struct declaration *declaration)
{
    bool could_be_token = !declaration->tag_keyword || (is(declaration->tag_keyword, "struct") && !declaration->body);
    return could_be_token && declaration->type_name ? table_get(&unit->tokens, declaration->type_name->text) : NULL;
}

static struct flaw flaw_in_type(struct unit *unit, const struct declaration *declaration, int depth);

static struct flaw flaw_in_declarator(const struct declarator *declarator)
{
    if (declarator->star)
        return (struct flaw){HOLDS_POINTER, declarator->text, declarator};
    return (struct flaw){declares_open_array(declarator) ? HOLDS_OPEN_ARRAY : NO_FLAW, declarator->text, NULL};
}

static struct flaw flaw_in_members(struct unit *unit, struct lexeme *body, int depth)
{
    struct flaw flaw = {0};
    for (struct declaration *member = read_members(&unit->arena, inside(body)); member && !flaw.kind;
         member = member->next) {
        for (struct declarator *declarator = member->declarators; declarator && !flaw.kind;
             declarator = declarator->next)
            flaw = flaw_in_declarator(declarator);
        if (!flaw.kind)
            flaw = flaw_in_type(unit, member, depth + 1);
    }
    return flaw;
}

static struct flaw flaw_in_named_type(struct unit *unit, const struct declaration *declaration, int depth)
{
    const char *name = declaration->type_name->text;
    if (declaration->tag_keyword) {
        struct lexeme *body = table_get(&unit->tags, name);
        return body && !is_conditional(body) ? flaw_in_members(unit, body, depth) : (struct flaw){0};
    }
    const struct declaration *definition = table_get(&unit->typedefs, name);
    if (!definition || is_conditional(definition->text.first))
        return (struct flaw){0};
    struct flaw flaw = flaw_in_declarator(definition->declarators);
    return flaw.kind ? flaw : flaw_in_type(unit, definition, depth + 1);
}

// Looks through the typedefs and structures of the files that capc reads.
static struct flaw flaw_in_type(struct unit *unit, const struct declaration *declaration, int depth)
{
    struct token *token = token_named_by(unit, declaration);
    if (token)
        return (struct flaw){token->has_open_arrays ? HOLDS_OPEN_ARRAY : NO_FLAW, only(token->name), NULL};
    if (depth > NESTING_LIMIT || (declaration->tag_keyword && is(declaration->tag_keyword, "enum")))
        return (struct flaw){0};
    if (declaration->body)
        return flaw_in_members(unit, declaration->body, depth);
    if (!declaration->type_name)
        return (struct flaw){0};
    const char *key = arena_format(&unit->arena, "%s %s", declaration->tag_keyword ? "struct" : "typedef",
                                   declaration->type_name->text);
    struct flaw *known = table_get(&unit->flaws, key);
    if (!known) {
        known = NEW(&unit->arena, struct flaw);
        table_set(&unit->flaws, &unit->arena, key, known);
        *known = flaw_in_named_type(unit, declaration, depth);
    }
    return *known;
}

const char *flaw_in(struct unit *unit, const struct declaration *declaration)
{
    struct flaw flaw = flaw_in_type(unit, declaration, 0);
    return flaw.kind == HOLDS_POINTER ? "holds a pointer" : flaw.kind ? "holds an open array" : NULL;
}

static const char *name_of(const struct declarator *declarator)
{
    return declarator->name ? declarator->name->text : "(unnamed)";
}

static struct span place_of(const struct declaration *declaration, const struct declarator *declarator)
{
    return is_empty(declarator->text) ? declaration->text : declarator->text;
}

// Members of tokens and threads

// Members can come out of macros, as in `int PADDING(8);`.
static bool is_macro_name(const struct lexeme *name)
{
    return !strpbrk(name->text, "abcdefghijklmnopqrstuvwxyz") || starts_with(name->text, "__");
}

static bool check_member_is_data(struct unit *unit, const struct lexeme *owner, const struct declaration *member)
{
    struct lexeme *first = member->text.first;
    const struct declarator *declarator = member->declarators;
    if ((is(first, owner->text) && is(first + 1, "(")) || is(first, "~")) {
        error_at(unit, (struct span){first, first + 1 + is(first, "~")}, "C has no constructors or destructors");
        hint(unit,
             "remove it: 'cap_new(%s, .member = value)' makes a zeroed token with those members set, and "
             "cap_delete frees it",
             owner->text);
    } else if (is_any(first, "public private protected") && is(first + 1, ":")) {
        error_at(unit, only(first), "C has no '%s:'; remove it", first->text);
    } else if (declares_function(declarator) && !is_macro_name(declarator->name)) {
        error_at(unit, only(declarator->parameters - 1), "C has no member functions");
        hint(unit, "write an ordinary function with a '%s *' parameter", owner->text);
    } else {
        return true;
    }
    return false;
}

static void check_no_initialiser(struct unit *unit, const struct declarator *declarator, bool is_token)
{
    if (!declarator->equals)
        return;
    error_at(unit, (struct span){declarator->equals, declarator->text.end}, "a member cannot have an initial value");
    hint(unit,
         is_token ? "members start as zero; set others with 'cap_new(Type, .%s = value)'"
                  : "variables start as zero; set '%s' in 'on_start:'",
         name_of(declarator));
}

static void check_only_first_dimension_is_open(struct unit *unit, const struct declarator *declarator)
{
    for (struct lexeme *at = declarator->bracket; at && is(at, "["); at = after(at)) {
        check_is_constant(unit, inside(at));
        if (at != declarator->bracket && is(at + 1, "]")) {
            error_at(unit, group(at), "only the first dimension of '%s' can be open", name_of(declarator));
            hint(unit, "keep the rows one after another in '%s[]', with their width in another member",
                 name_of(declarator));
        }
    }
}

static void check_declarator(struct unit *unit, const struct declarator *declarator, bool is_token)
{
    check_no_initialiser(unit, declarator, is_token);
    check_only_first_dimension_is_open(unit, declarator);
}

static void check_member_is_no_pointer(struct unit *unit, const struct token *token, const struct declaration *member,
                                       const struct declarator *declarator)
{
    if (!declarator->star)
        return;
    const char *name = name_of(declarator), *type = spell_type(&unit->arena, member->specifiers);
    error_at(unit, declarator->text, "member '%s' of token '%s' is a pointer", name, token->name->text);
    label(unit, "this would mean nothing in another process");
    if (declarator->parameters)
        hint(unit, "send a number that selects the function");
    else if (token_named_by(unit, member) && token_named_by(unit, member) != token)
        hint(unit, "hold the token itself: '%s %s;'", type, name);
    else
        hint(unit, "use an open array, which travels with the token: '%s %s[];'",
             same(type, "void") ? "unsigned char" : type, name);
    if (!declarator->parameters && !declarator->bracket && declarator->star_count == 1 && !same(type, "void"))
        fix(unit, declarator->text,
            token_named_by(unit, member) && token_named_by(unit, member) != token ? "%s" : "%s[]", name);
}

static void check_member_is_plain(struct unit *unit, const struct token *token, const struct declaration *member,
                                  const struct declarator *declarator)
{
    const struct token *nested = token_named_by(unit, member);
    struct span place = place_of(member, declarator);
    struct flaw flaw = flaw_in_type(unit, member, 0);
    if (nested && declares_open_array(declarator)) {
        if (is(after(declarator->bracket), "[") && (flaw.kind || nested == token)) {
            error_at(unit, place, "the elements of open array '%s' are arrays of tokens", name_of(declarator));
            hint(unit, "make a token of each row, as in 'token RowT { %s cells[...]; };'", nested->name->text);
        }
    } else if (nested == token) {
        error_at(unit, place, "token '%s' contains itself", token->name->text);
        hint(unit, "it may hold an open array of its own type: '%s %s[];'", token->name->text, name_of(declarator));
    } else if (flaw.kind == HOLDS_POINTER) {
        error_at(unit, place, "member '%s' of token '%s' holds a pointer", name_of(declarator), token->name->text);
        note_at(unit, flaw.place, "this would mean nothing in another process");
        bool is_typedef =
            member->type_name && flaw.declarator->name && is(flaw.declarator->name, member->type_name->text);
        hint(unit, "put what it points to in an open array of the token itself, such as '%s[]'",
             name_of(is_typedef ? declarator : flaw.declarator));
    } else if (flaw.kind && !nested) {
        error_at(unit, place, "member '%s' hides an open array in a struct, union or typedef", name_of(declarator));
        note_at(unit, flaw.place, "an open array must be a member of a token, and that token must be named directly");
    }
}

static void check_nested_token_comes_first(struct unit *unit, const struct token *token,
                                           const struct declaration *member)
{
    const struct token *nested = token_named_by(unit, member);
    if (nested && nested->name->source == token->name->source && nested->name > token->name &&
        !is_conditional(nested->name)) {
        error_at(unit, only(member->type_name), "'%s' is used before it is declared", nested->name->text);
        note_at(unit, only(nested->name), "move this declaration above its first use");
    }
}

static void check_last_member_ends(struct unit *unit, const struct declaration *member)
{
    if (is(member->text.end, "}") && !is(member->text.end - 1, ")"))
        error_at(unit, only(member->text.end - 1), "expected ';' after this member");
}

void check_token(struct unit *unit, struct token *token)
{
    bool has_open_arrays = false;
    for (const struct declaration *member = token->members; member; member = member->next) {
        if (!check_member_is_data(unit, token->name, member))
            continue;
        check_last_member_ends(unit, member);
        check_nested_token_comes_first(unit, token, member);
        const struct token *nested = token_named_by(unit, member);
        for (const struct declarator *declarator = member->declarators; declarator; declarator = declarator->next) {
            check_declarator(unit, declarator, true);
            check_member_is_no_pointer(unit, token, member, declarator);
            if (!declarator->star)
                check_member_is_plain(unit, token, member, declarator);
            has_open_arrays |= declares_open_array(declarator) || (nested && nested->has_open_arrays);
        }
    }
    token->has_open_arrays = has_open_arrays;
}

void check_variables(struct unit *unit, struct process *process)
{
    for (const struct declaration *member = process->variables; member; member = member->next)
        if (check_member_is_data(unit, process->name, member))
            for (const struct declarator *declarator = member->declarators; declarator; declarator = declarator->next)
                check_declarator(unit, declarator, false);
}

// Parameters

static bool is_array(const struct unit *unit, const struct declaration *declaration)
{
    for (int depth = 0; declaration && depth < NESTING_LIMIT; depth++) {
        if (declaration->declarators->bracket)
            return true;
        bool is_typedef = declaration->type_name && !declaration->tag_keyword;
        declaration = is_typedef ? table_get(&unit->typedefs, declaration->type_name->text) : NULL;
    }
    return false;
}

static void check_parameter_is_plain(struct unit *unit, const struct declaration *parameter)
{
    const struct declarator *declarator = parameter->declarators;
    const char *fault = declarator->star || declarator->parameters ? "is a pointer"
                        : is_array(unit, parameter)                ? "is an array"
                        : has_word(declarator->text, "&")          ? "is a C++ reference"
                                                                   : flaw_in(unit, parameter);
    if (fault) {
        error_at(unit, parameter->text, "parameter '%s' %s", name_of(declarator), fault);
        hint(unit, "parameters are plain data, copied to other processes: send it in the token, or wrap a fixed array "
                   "in a struct");
    } else if (declarator->equals) {
        error_at(unit, only(declarator->equals), "C has no default arguments");
    } else if (is_empty(parameter->specifiers) || parameter->body || has_word(parameter->specifiers, "void")) {
        error_at(unit, parameter->text, "expected a parameter, as in 'int level'");
    }
}

void check_parameters(struct unit *unit, struct signature *signature)
{
    for (const struct declaration *parameter = signature->parameters; parameter; parameter = parameter->next)
        check_parameter_is_plain(unit, parameter);
}
