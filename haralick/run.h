// Runs an analysis on the filter network, from opening the input to putting the results in place.
#pragma once

#include "options.h"

// Ends the program with a message if anything fails.
void run_analysis(struct options *options);
void run_study(struct options *options);
