// The three views of a run.
#pragma once

#include "gather.h"

#include <stdio.h>

void write_stats(FILE *out, const struct run *run);
void write_trace(FILE *out, const struct run *run);
void note_command_line(void); // before main, for the report
void write_report(FILE *out, const struct run *run);
