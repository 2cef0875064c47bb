// The habits of OpenMP, each with CAP's spelling.
#include "check/check.h"

static const struct {
    const char *words, *advice;
} clauses[] = {
    {"reduction", "CAP spells it 'reduce', with the variable's type: 'reduce (+: double sum)'"},
    {"private", "declare the variable inside the body, where each iteration has its own"},
    {"firstprivate copyin", "CAP spells it 'in', with the variable's type: 'in (int n)'"},
    {"lastprivate", "set the variable after the loop, or give it as an element of an 'out' section"},
    {"shared map", "name what each iteration uses, with its type: 'in (int n, const double x[i]) out (double y[i])'"},
    {"schedule nowait default simd", "leave it out: the runtime balances the loop, and the C compiler vectorises it"},
    {"num_threads proc_bind", "leave it out: --cap-threads or a map sizes and places the threads 'Loop[]'"},
    {"collapse", "write one loop over all the pairs, with 'row = i / columns' and 'column = i % columns' in its body"},
    {"ordered", "'ordered' stands first, as in 'ordered parallel for', and fixes the order of the reductions"},
    {"retry", "'retry (n)' stands first, as in 'retry (2) parallel for'"},
};

bool hint_for_openmp_clause(struct unit *unit, struct lexeme *word)
{
    for (size_t i = 0; i < COUNT_OF(clauses); i++) {
        if (!is_any(word, clauses[i].words))
            continue;
        hint(unit, "%s", clauses[i].advice);
        if (is_any(word, "reduction firstprivate"))
            fix(unit, only(word), is(word, "reduction") ? "reduce" : "in");
        return true;
    }
    return false;
}

static bool is_openmp(const struct lexeme *at, const char *kinds)
{
    const struct lexeme *words = at->kind == LEXEME_DIRECTIVE ? at->directive->words.first : NULL;
    return words && is(words, "pragma") && is(words + 1, "omp") && is_any(words + 2, kinds);
}

void reject_openmp_pragmas(struct unit *unit, const struct item *item)
{
    if (is_openmp(item->text.first - 1, "parallel for simd")) {
        error_at(unit, only(item->text.first - 1), "a 'parallel for' takes no pragma of OpenMP's");
        hint(unit, "remove it: the clauses 'in', 'out', 'inout' and 'reduce' follow the loop's header");
    }
    struct span body = inside(item->loop->body);
    for (struct lexeme *at = body.first; at < body.end && !is_openmp(at, "parallel"); at++) {
        if (is_openmp(at, "atomic critical barrier ordered single master")) {
            error_at(unit, only(at), "this pragma cannot order iterations, which may run in different processes");
            hint(unit,
                 "gather results with a clause such as 'reduce (+: long count)' or 'reduce (+: long bins[0 : 256])'");
        }
    }
}
