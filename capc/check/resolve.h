// What resolve.c, which binds declarations, shares with resolve_paths.c, which follows paths to threads.
#pragma once

#include "base/unit.h"

struct resolver {
    struct unit *unit;
    const struct item *item;
    const struct path *members;     // of the team round the step at hand
    struct table tokens, processes; // those declared so far; the unit's tables have the later ones too
};

void reject_late_declaration(struct unit *unit, struct lexeme *use, struct lexeme *declaration);
void resolve_token_type(struct resolver *resolver, struct lexeme *type, bool may_come_later);

// Each leaves NULL in the tree where it has reported an error. With no `start`, a path begins with an instance.
void resolve_path(struct resolver *resolver, struct path *path, struct process *start);
// In a schedule, where a word such as `caller` may stand for a thread.
void resolve_thread(struct resolver *resolver, struct path *path, struct process *start);
void resolve_invocation(struct resolver *resolver, struct invocation *invocation, struct process *start);
void resolve_count(struct resolver *resolver, struct path *path);
struct operation *find_operation(struct resolver *resolver, struct process *owner, struct lexeme *name);
