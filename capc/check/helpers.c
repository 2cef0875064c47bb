// Checks the signatures of split and merge functions, and shows the right one where they are wrong.
#include "check/check.h"

// A function in its role, with what is known of the types that the role asks for.
struct role {
    struct unit *unit;
    const struct step *step;
    const struct helper *helper;
    bool is_split;
    token_type whole, part; // the input or the result; what is sent or merged
    struct declaration *parameters;
};

static const char *const construct_names[] = {"parallel while", "indexed ... parallel", "parallel"};

static enum construct_kind kind_of(const struct role *role)
{
    return role->step->construct->kind;
}

static int standard_count(const struct role *role)
{
    return 2 + (kind_of(role) == CONSTRUCT_INDEXED || (role->is_split && kind_of(role) == CONSTRUCT_WHILE));
}

static struct declaration *parameter_at(const struct role *role, int position)
{
    struct declaration *parameter = role->parameters;
    while (parameter && position--)
        parameter = parameter->next;
    return parameter;
}

// The token type that a parameter names, or NULL.
static token_type named_type(const struct role *role, const struct declaration *parameter)
{
    const struct token *token = token_named_by(role->unit, parameter);
    return token ? token->name->text : has_word(parameter->specifiers, "void") ? VOID_TYPE : NULL;
}

static int indirection(const struct declaration *parameter)
{
    return parameter->declarators->star_count + (parameter->declarators->bracket != NULL);
}

static char *right_signature(const struct role *role)
{
    struct text text = {0};
    const char *name = role->helper->name->text, *part = role->part ? role->part : "PartT";
    const char *whole = role->whole ? role->whole : role->is_split ? "InputT" : "ResultT";
    if (!role->is_split)
        text_format(&text, "void %s(%s *into, %s *part", name, whole, part);
    else if (kind_of(role) == CONSTRUCT_WHILE)
        text_format(&text, "int %s(%s *input, %s *previous, %s **next", name, whole, part, part);
    else
        text_format(&text, "void %s(%s *input, %s **part", name, whole, part);
    if (kind_of(role) == CONSTRUCT_INDEXED)
        text_format(&text, ", int index");
    int extra = count_arguments(role->helper->arguments), first_extra = count_declarations(role->parameters) - extra;
    for (int i = 0; i < extra && i < NESTING_LIMIT; i++) {
        const struct declaration *given = first_extra >= 2 ? parameter_at(role, first_extra + i) : NULL;
        text_format(&text, ", %s", given ? spell(&role->unit->arena, given->text) : "TYPE argument");
    }
    text_format(&text, ")");
    return text_finish(&text, &role->unit->arena);
}

static bool reject(const struct role *role, struct span place, const char *format, ...) PRINTF(3);

static bool reject(const struct role *role, struct span place, const char *format, ...)
{
    struct unit *unit = role->unit;
    va_list arguments;
    va_start(arguments, format);
    const char *fault = arena_vformat(&unit->arena, format, arguments);
    va_end(arguments);
    const char *noun = role->is_split ? "split" : "merge";
    error_at(unit, only(role->helper->name), "the %s '%s' has the wrong signature: %s", noun, role->helper->name->text,
             fault);
    note_at(unit, place, "it is declared here");
    hint(unit, "the %s of this '%s' is '%s'", noun, construct_names[kind_of(role)], right_signature(role));
    return false;
}

static bool check_parameter_count(const struct role *role)
{
    int extra = count_arguments(role->helper->arguments), wanted = standard_count(role) + extra;
    int count = count_declarations(role->parameters);
    bool is_variadic = count > standard_count(role) && is(parameter_at(role, count - 1)->text.first, "...");
    if (is_variadic ? wanted >= count - 1 : wanted == count)
        return true;
    reject(role, group(role->helper->function->name + 1), "it has %d parameter%s, but is called with %d", count,
           plural(count), wanted);
    if (count > wanted)
        hint(role->unit, "arguments for further parameters are written in the schedule, as in '%s(value)'",
             role->helper->name->text);
    return false;
}

// As in C, a `void *` parameter takes any token.
static bool check_token_parameter(const struct role *role, int position, token_type wanted, const char *what)
{
    const struct declaration *parameter = parameter_at(role, position);
    token_type type = named_type(role, parameter);
    const char *written = spell(&role->unit->arena, parameter->text);
    if (!type || indirection(parameter) != 1)
        return reject(role, parameter->text, "'%s' must be a pointer to %s", written, what);
    if (!is_void(type) && types_differ(type, wanted))
        return reject(role, parameter->text, "it takes '%s', but %s is %s", written, what,
                      describe_type(role->unit, wanted));
    return true;
}

static bool check_part_parameter(const struct role *role, const struct declaration *parameter)
{
    token_type type = named_type(role, parameter);
    if (type && !is_void(type) && indirection(parameter) == 2)
        return true;
    if (has_word(parameter->declarators->text, "&") && role->unit->error_count)
        return false; // habits.c has reported it
    return reject(role, parameter->text, "'%s' must be a pointer to a pointer to the part, a token",
                  spell(&role->unit->arena, parameter->text));
}

static bool check_index_parameter(const struct role *role)
{
    const struct declaration *parameter = parameter_at(role, 2);
    if (kind_of(role) != CONSTRUCT_INDEXED ||
        (!indirection(parameter) && !has_word(parameter->specifiers, "float double struct union")))
        return true;
    return reject(role, parameter->text, "'%s' must be an integer, the index",
                  spell(&role->unit->arena, parameter->text));
}

static bool check_return_type(const struct role *role)
{
    const struct function *function = role->helper->function;
    struct lexeme *last = function->name - 1;
    bool must_answer = role->is_split && kind_of(role) == CONSTRUCT_WHILE;
    if (must_answer && is_any(last, "void *"))
        return reject(role, only(last), "it must return an int, non-zero to be called again");
    if (!must_answer && !is(last, "void") && (is_basic_type(last) || is_any(last, "* bool")))
        return reject(role, only(last), "it must return void; to report an error, call cap_fail");
    return true;
}

static struct role start_role(struct unit *unit, const struct step *step, const struct helper *helper)
{
    return (struct role){unit, step, helper, .parameters = read_parameters(&unit->arena, helper->function->name + 1)};
}

static void check_no_arguments(struct unit *unit, const struct helper *helper)
{
    if (helper->arguments)
        error_at(unit, group(helper->arguments), "'%s' takes no arguments here", helper->name->text);
}

static void check_built_in_split(struct unit *unit, const struct step *step, struct branch *branch)
{
    check_no_arguments(unit, &branch->split);
    if (step->construct->kind == CONSTRUCT_WHILE) {
        error_at(unit, only(branch->split.name),
                 "'%s' cannot be the split of a 'parallel while', since it would never stop", branch->split.name->text);
        hint(unit, "write a split function, or count the parts with 'indexed (int i = 0; i < n; i++) parallel'");
        return;
    }
    branch->part_type = is(branch->split.name, "void") ? VOID_TYPE : step->input_type;
}

static token_type input_of_body(const struct unit *unit, const struct branch *branch)
{
    const struct operation *first = branch->body->invocation.operation;
    return first ? known_type(unit, port_type(first->signature.in)) : NULL;
}

void check_split(struct unit *unit, const struct step *step, struct branch *branch)
{
    if (is_any(branch->split.name, "void cap_copy cap_share"))
        check_built_in_split(unit, step, branch);
    if (!branch->split.function)
        return;
    struct role role = start_role(unit, step, &branch->split);
    bool is_while = kind_of(&role) == CONSTRUCT_WHILE;
    role.is_split = true;
    role.whole = step->input_type;
    role.part = input_of_body(unit, branch);
    if (!check_parameter_count(&role) || !check_part_parameter(&role, parameter_at(&role, 1 + is_while)))
        return;
    role.part = branch->part_type = named_type(&role, parameter_at(&role, 1 + is_while));
    branch->part_is_const = has_word(parameter_at(&role, 1 + is_while)->specifiers, "const");
    branch->wants_previous = is_while && !is_void(named_type(&role, parameter_at(&role, 1)));
    if (check_token_parameter(&role, 0, role.whole, "the construct's input") &&
        (!is_while || check_token_parameter(&role, 1, role.part, "the previous part")) && check_index_parameter(&role))
        check_return_type(&role);
}

void check_merge(struct unit *unit, const struct step *step, const struct branch *branch)
{
    if (is(branch->merge.name, "void")) {
        check_no_arguments(unit, &branch->merge);
    } else if (is_any(branch->merge.name, "cap_copy cap_share")) {
        error_at(unit, only(branch->merge.name), "'%s' is a split, not a merge", branch->merge.name->text);
        hint(unit, "name a merge function, or 'void' to drop the parts");
    }
    if (!branch->merge.function)
        return;
    struct role role = start_role(unit, step, &branch->merge);
    role.whole = known_type(unit, step->construct->result.type->text);
    role.part = branch->output_type;
    if (check_parameter_count(&role) && check_token_parameter(&role, 0, role.whole, "the construct's result") &&
        check_token_parameter(&role, 1, role.part, "the branch's output") && check_index_parameter(&role))
        check_return_type(&role);
}
