// The report's headline.
#pragma once

#include "analysis.h"

// What went wrong, or else the bottleneck, in sentences that the caller frees.
char *find_bottleneck(const struct run *run, const struct analysis *analysis);
