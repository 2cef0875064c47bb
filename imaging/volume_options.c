#include "volume_options.h"

#include "arguments.h"

#include <stdio.h>

static void take_text(char *text, size_t room)
{
    if (!*optarg)
        cli_bad_value("the value is empty");
    if ((size_t)snprintf(text, room, "%s", optarg) >= room)
        cli_bad_value("the value is longer than %zu bytes", room - 1);
}

bool volume_take_option(int option, struct volume_options *options)
{
    struct problem problem;
    switch (option) {
    case VOLUME_OPTION_RAW:
        if (!volume_check_raw(optarg, &problem))
            cli_bad_value("%s", problem.text);
        take_text(options->raw, sizeof options->raw);
        return true;
    case VOLUME_OPTION_SERIES:
        take_text(options->series, sizeof options->series);
        return true;
    case VOLUME_OPTION_STACK:
        options->stack = true;
        return true;
    case VOLUME_OPTION_DEEP_COLOUR:
        options->deep_colour = DEEP_COLOUR_LUMA + cli_choice((const char *const[]){"luma", "8-bit", NULL});
        return true;
    default:
        return false;
    }
}
