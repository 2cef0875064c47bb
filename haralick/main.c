// cap-haralick: picks the command. An analysis runs on the filter network; deal and stitch only copy files.
#include "arguments.h"
#include "files/storage.h"
#include "files/unstitched.h"
#include "run.h"
#include "volume_options.h"

#include <cap/cap.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>

static void deal(int argc, char **argv)
{
    static const struct option known[] = {VOLUME_LONG_OPTIONS, {0}};
    struct volume_options input = {0};
    for (int option; (option = cli_next_option(argc, argv, known, help)) != -1;)
        volume_take_option(option, &input);
    if (argc - optind < 2)
        cli_usage_error("deal takes an image and at least one storage folder");
    struct problem problem;
    struct volume *volume = volume_open_with(argv[optind], &input, &problem);
    if (!volume)
        cli_fail("%s", problem.text);
    bool dealt = deal_slices(volume, argv + optind + 1, argc - optind - 1, &problem);
    volume_close(volume);
    if (!dealt)
        cli_fail("%s", problem.text);
}

static void stitch(int argc, char **argv)
{
    static const struct option known[] = {{"output", required_argument, NULL, 'o'}, {0}};
    const char *output = NULL;
    while (cli_next_option(argc, argv, known, help) != -1)
        output = optarg;
    if (argc - optind != 1 || !output)
        cli_usage_error("stitch takes one folder of unstitched output, and -o DIR");
    struct problem problem;
    if (!stitch_folder(argv[optind], output, &problem))
        cli_fail("%s", problem.text);
}

// Every process needs these, and only the first gets past cap_start.
static void prepare_process(void)
{
#ifdef M_MMAP_THRESHOLD
    // Left alone, glibc keeps large freed blocks in each thread's arena, and --memory would not hold.
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
    // A limit on file size is then a failed write, reported like a full disk.
    signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
    prepare_process();
    cap_start(&argc, &argv);
    if (argc > 1 && strcmp(argv[1], "deal") == 0) {
        deal(argc - 1, argv + 1);
    } else if (argc > 1 && strcmp(argv[1], "stitch") == 0) {
        stitch(argc - 1, argv + 1);
    } else {
        struct options options;
        parse_options(argc, argv, &options);
        (options.cases ? run_study : run_analysis)(&options);
    }
    cli_flush_stdout();
    return 0;
}
