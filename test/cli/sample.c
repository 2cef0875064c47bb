// A small program made of cli/'s parts, for test_cli.py. It copies standard input to a file, with a progress bar.
#include "arguments.h"
#include "file_io.h"
#include "progress.h"
#include "temporary.h"

#include <stdlib.h>
#include <unistd.h>

static void copy_input(const char *path, int64_t size)
{
    struct problem problem;
    struct output *output = output_open(path, &problem);
    if (!output)
        cli_fail("%s", problem.text);
    progress_begin("Copying", size);
    char buffer[1 << 16];
    for (ssize_t count; (count = read(STDIN_FILENO, buffer, sizeof buffer)) > 0; progress_advance(count)) {
        if (buffer[0] == '!')
            cli_fail("told to fail");
        fwrite(buffer, 1, count, output_stream(output));
    }
    progress_end();
    if (!output_commit(output, &problem))
        cli_fail("%s", problem.text);
}

static void make_scratch(const char *prefix)
{
    struct problem problem;
    char inner[4200];
    const char *folder = temporary_folder(prefix, &problem);
    if (!folder)
        cli_fail("%s", problem.text);
    for (int i = 0; i < 60; i++) { // more than one read of the folder lists
        snprintf(inner, sizeof inner, "%s/a-rather-long-name-%d/b/", folder, i);
        if (!make_folders(inner, &problem))
            cli_fail("%s", problem.text);
    }
}

int main(int argc, char **argv)
{
    enum { SIZE = CLI_LONG_ONLY, SCRATCH, FOLDER, MOVE };
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},      {"size", required_argument, NULL, SIZE},
        {"scratch", required_argument, NULL, SCRATCH}, {"folder", required_argument, NULL, FOLDER},
        {"move", required_argument, NULL, MOVE},       {0}};
    struct problem problem;
    const char *path = NULL;
    int64_t size = 0;
    for (int option; (option = cli_next_option(argc, argv, options, "Usage: sample\n")) != -1;) {
        if (option == 'o')
            path = optarg;
        else if (option == SIZE)
            size = cli_bytes(1);
        else if (option == SCRATCH)
            make_scratch(optarg);
        else if (!(option == MOVE ? move_files(optarg, ".", &problem) : make_folders(optarg, &problem)))
            cli_fail("%s", problem.text);
    }
    if (path)
        copy_input(path, size);
    return 0;
}
