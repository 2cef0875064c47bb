// The kinds of construct that this floor provides, for construct_kinds.
#pragma once

#include "schedule/run.h"

extern const struct construct_kind farm_kind, apart_kind, reduce_kind, every_thread_kind, deep_call_kind;
