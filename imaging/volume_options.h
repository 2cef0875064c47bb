// The options that say how to read an input, for the command lines of all programs that read volumes.
//
//     static const struct option options[] = {VOLUME_LONG_OPTIONS, {"output", required_argument, NULL, 'o'}, {0}};
//     for (int option; (option = cli_next_option(argc, argv, options, help)) != -1;)
//         if (!volume_take_option(option, &input))
//             ...
#pragma once

#include "volume.h"

#include <getopt.h>

// Clear of the programs' own codes, which count up from CLI_LONG_ONLY.
enum { VOLUME_OPTION_RAW = 4096, VOLUME_OPTION_SERIES, VOLUME_OPTION_STACK, VOLUME_OPTION_DEEP_COLOUR };

// clang-format off
#define VOLUME_LONG_OPTIONS                                     \
    {"raw", required_argument, NULL, VOLUME_OPTION_RAW},        \
    {"series", required_argument, NULL, VOLUME_OPTION_SERIES},  \
    {"stack", no_argument, NULL, VOLUME_OPTION_STACK},          \
    {"deep-colour", required_argument, NULL, VOLUME_OPTION_DEEP_COLOUR}
// clang-format on

// Takes the option that cli_next_option has just returned, if it is one of these. A bad value ends the program.
bool volume_take_option(int option, struct volume_options *options);
