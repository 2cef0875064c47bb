// The tree of a unit's CAP constructs. C text stays in the source's lexemes, and the tree points into them.
// A bracketed piece of C, such as an index or a list of arguments, is held as its opening bracket.
#pragma once

#include "base/names.h"
#include "parse/c_declarations.h"

// Token types are compared by name. NULL stands for one that an error has left unknown, which matches any.
typedef const char *token_type;
#define VOID_TYPE "void"

// Declarations

struct token {
    struct lexeme *name;
    struct declaration *members;
    struct table open_arrays; // its own, by name
    bool has_open_arrays;     // at any depth
};

// `in ItemT *item`. All is NULL if it was left out.
struct port {
    struct lexeme *type, *name;
    bool is_const;
};

struct signature {
    struct span text;
    struct lexeme *name, *parenthesis;
    struct declaration *parameters;
    struct port in, out;
};

struct operation {
    struct operation *next;
    struct signature signature;
    struct process *owner;
    struct item *definition;
    struct lexeme *first_use; // outside any conditional
};

struct member {
    struct member *next;
    struct lexeme *type_name, *name, *size;
    struct process *type;
};

struct process {
    struct lexeme *name;
    struct member *members; // none in a real thread
    struct declaration *variables;
    struct operation *operations;
    struct table members_by_name, operations_by_name;
    struct process *alternative; // of the same name, in a later branch of a conditional
    int order;                   // of its item
    bool is_broken;              // a syntax error may have lost some of its names
    enum { UNVISITED, VISITING, VISITED } visit;
};

struct instance {
    struct instance *next;
    struct lexeme *storage; // `extern`, `static` or NULL
    struct lexeme *type_name, *name;
    struct process *type;
};

// Paths

struct hop {
    struct hop *next;
    struct lexeme *name, *index;
    struct process *owner;
    struct member *member;
};

struct path {
    struct span text;
    struct hop *hops;
    struct instance *instance; // where it starts; NULL in a schedule, where it starts at the operation's own thread
    struct process *target;
};

// `Worker[i].Square(2)`
struct invocation {
    struct path path;
    struct lexeme *name, *arguments;
    struct operation *operation;
};

// Schedules

// The header of a `for` or an `indexed`.
struct loop {
    struct lexeme *parenthesis, *variable;
    struct span type, start, test, advance;
};

// A split or a merge: `void`, `cap_copy`, `cap_share`, or a function with its extra arguments.
struct helper {
    struct lexeme *name, *arguments;
    struct function *function;
};

struct branch {
    struct branch *next;
    struct helper split, merge;
    struct step *body;
    token_type part_type, output_type;
    bool wants_previous, part_is_const;
    int join_number;
};

enum construct_kind { CONSTRUCT_WHILE, CONSTRUCT_INDEXED, CONSTRUCT_PARALLEL };

struct modifier {
    struct modifier *next;
    struct lexeme *keyword;
};

struct result {
    struct lexeme *type, *name, *initialiser;
};

struct construct {
    enum construct_kind kind;
    struct modifier *modifiers;
    struct lexeme *window; // the argument of flow_control
    bool is_ordered, is_here;
    struct path home;
    struct result result;
    struct branch *branches;
};

enum step_kind { STEP_INVOKE, STEP_IF, STEP_IFELSE, STEP_WHILE, STEP_FOR, STEP_PARALLEL };

struct step {
    struct step *next;
    enum step_kind kind;
    struct span head; // what an error underlines
    struct invocation invocation;
    struct lexeme *condition;
    struct loop *loop;
    struct step *body, *otherwise;
    struct construct *construct;
    token_type input_type, output_type;
    int number, advance_number; // its rows in the generated table
};

struct definition {
    bool is_leaf;
    struct lexeme *owner_name, *brace;
    struct signature signature;
    struct step *schedule;
    struct operation *operation;
};

// The names that an expression sees beside the parameters, innermost first: a loop's variable or a construct's slot.
struct scope {
    const struct scope *outer;
    const struct step *step;
    int slot; // N of cap_fcindexN, or -1 for a loop's variable
};

// Statements and expressions

struct call {
    struct invocation invocation;
    struct span input, output;
    struct lexeme *else_block;
};

// cap_count or cap_set_count.
struct count {
    struct path path;
    struct span value;
};

enum item_kind {
    ITEM_TOKEN,
    ITEM_PROCESS,
    ITEM_INSTANCES,
    ITEM_DEFINITION,
    ITEM_CALL,
    ITEM_COUNT,
    ITEM_SET_COUNT,
    ITEM_MAIN,      // the brace that opens `main`
    ITEM_QUALIFIER, // a `const` or `register` that would keep cap_start from changing argc or argv
};

// A stretch of the source that capc replaces. A leaf's body is not part of it: that is C like any other.
struct item {
    struct item *next;
    enum item_kind kind;
    struct span text;
    int order;
    struct item *outer;     // the item whose text it stands in
    bool is_in_parentheses; // perhaps in a macro's argument, where no directive may stand
    union {
        struct token *token;
        struct process *process;
        struct instance *instances;
        struct definition *definition;
        struct call *call;
        struct count *count;
        struct function *main;
    };
};

static inline token_type port_type(struct port port)
{
    return port.type ? port.type->text : VOID_TYPE;
}

static inline bool is_void(token_type type)
{
    return type && same(type, VOID_TYPE);
}

static inline bool is_extern(const struct instance *instance)
{
    return instance->storage && is(instance->storage, "extern");
}

static inline int count_hops(const struct path *path)
{
    int count = 0;
    for (const struct hop *hop = path->hops; hop; hop = hop->next)
        count++;
    return count;
}

static inline bool is_any_index(struct lexeme *index)
{
    return index && is(index + 1, "*") && is(index + 2, "]");
}

static inline bool is_open_array(const struct member *member)
{
    return member->size && is_empty(inside(member->size));
}

static inline bool is_copy_of_input(struct result result)
{
    return result.initialiser && is(result.initialiser + 1, "thisTokenP") && is(result.initialiser + 2, ")");
}

static inline int next_slot(const struct scope *scope)
{
    while (scope && scope->slot < 0)
        scope = scope->outer;
    return scope ? scope->slot + 1 : 0;
}
