// The report's timeline: a lane for each thread, cut down to a size that a page can hold.
#pragma once

#include "analysis.h"

#include <stdio.h>

// Writes the members "lanes", "threadCount", "spans" and "marks" of the page's data. page/common.js describes them.
void put_timeline(FILE *out, const struct run *run, const struct analysis *analysis);
