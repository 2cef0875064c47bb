// One range of a `reduce`, as a guest on the thread that it was dealt to.
#pragma once

#include "schedule/run.h"
#include "tree.h"

extern const struct construct_kind range_kind;

// An empty tree that folds with the construct's merge.
struct tree reduce_tree(struct run *run);
