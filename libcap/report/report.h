// --cap-stats, --cap-trace and --cap-report: what the user process makes of the recordings.
#pragma once

// Before main, in the user process: refuses an output file that cannot be written, and starts the clock.
void observe_prepare(void);

// At exit, in the user process, after launch_finish: prints and writes what was asked for.
void observe_finish(void);
