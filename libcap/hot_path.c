// The files that every token passes through, compiled as one so that any compiler can inline across them.
// Each still compiles alone.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "executor/batch.c"
#include "executor/carrier.c"
#include "executor/executor.c"
#include "executor/pace.c"
#include "executor/parallel.c"
#include "executor/pool.c"
#include "executor/thread.c"
#include "schedule/construct.c"
#include "schedule/interpreter.c"
#include "schedule/leaf.c"
#include "schedule/window.c"
#include "tokens/token.c"
// NOLINTEND(bugprone-suspicious-include)
