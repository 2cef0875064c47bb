// What emit_schedule.c, which writes a schedule's table, shares with emit_functions.c.
#pragma once

#include "emit/emitter.h"

struct writer {
    struct emitter *emitter;
    struct arena *arena;
    const struct definition *definition;
    const char *symbol;
    bool has_scope; // a structure of the parameters, loop variables and slots
    int step_count;
};

// "cap_test3_FarmT__Run"
const char *part_name(const struct writer *writer, const char *role, int number);
// The member of the scope that holds the step's loop variable or its slot.
const char *member_name(const struct writer *writer, const struct step *step, bool is_slot);
void emit_functions(const struct writer *writer, const struct scope *scope, const struct step *schedule);
