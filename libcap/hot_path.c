// The files that every token passes through, compiled as one so that any compiler can inline across them.
// Each still compiles alone.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "constructs/farm.c"
#include "constructs/merger.c"
#include "constructs/range.c"
#include "constructs/splitter.c"
#include "constructs/tree.c"
#include "constructs/window.c"
#include "executor/batch.c"
#include "executor/carrier.c"
#include "executor/executor.c"
#include "executor/pace.c"
#include "executor/parallel.c"
#include "executor/pool.c"
#include "executor/thread.c"
#include "schedule/function.c"
#include "schedule/interpreter.c"
#include "schedule/leaf.c"
#include "schedule/run.c"
#include "schedule/station.c"
#include "team/exchange.c"
#include "team/group.c"
#include "team/meeting.c"
#include "tokens/token.c"
// NOLINTEND(bugprone-suspicious-include)
