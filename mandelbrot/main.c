// The command line of cap-mandelbrot.
#include "arguments.h"
#include "mandelbrot.h"

#include <cap/cap.h>
#include <float.h>
#include <math.h>

enum { MOST_PIXELS_A_SIDE = 1000000, MOST_ITERATIONS = 1000000000 };

static const char help[] =
    "Usage: cap-mandelbrot [OPTION]...\n"
    "Draws the Mandelbrot set on all cores, or on the processes and hosts of a map.\n"
    "\n"
    "  -o, --output FILE    .png, .jpg or .ppm for smooth colour, .pgm for grey (default mandelbrot.png)\n"
    "      --size WxH       in pixels, up to 1000000 each way (default 1600x1200)\n"
    "      --center X,Y     the point in the middle of the picture (default -0.5,0)\n"
    "      --width W        the picture's width in the complex plane (default 3.5)\n"
    "      --iterations N   steps after which a point counts as inside (default 1000)\n"
    "      --schedule NAME  how the servers get their strips: static (in turn), flow (by flow\n"
    "                       control) or any (on demand; the default)\n"
    "      --paper          the 512x512 grey picture of the CAP paper\n"
    "  -h, --help           print this help\n"
    "      --version        print the version\n"
    "      --cap-help       list the options that choose threads, processes and hosts\n";

struct request {
    const char *path;
    int64_t columns, rows, iterations;
    double center[2], width;
    enum schedule schedule;
    bool paper, view_given;
};

static struct request read_arguments(int argc, char **argv)
{
    enum { SCHEDULE = CLI_LONG_ONLY, PAPER, SIZE, CENTER, WIDTH, ITERATIONS };
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"size", required_argument, NULL, SIZE},
                                            {"center", required_argument, NULL, CENTER},
                                            {"width", required_argument, NULL, WIDTH},
                                            {"iterations", required_argument, NULL, ITERATIONS},
                                            {"schedule", required_argument, NULL, SCHEDULE},
                                            {"paper", no_argument, NULL, PAPER},
                                            {0}};
    struct request request = {.path = "mandelbrot.png",
                              .columns = 1600,
                              .rows = 1200,
                              .iterations = 1000,
                              .center = {-0.5, 0},
                              .width = 3.5,
                              .schedule = SCHEDULE_ANY};
    for (int option; (option = cli_next_option(argc, argv, options, help)) != -1;) {
        request.view_given |= option >= SIZE;
        switch (option) {
        case 'o':
            request.path = optarg;
            break;
        case SIZE:
            cli_size(MOST_PIXELS_A_SIDE, &request.columns, &request.rows);
            break;
        case CENTER:
            cli_reals(request.center, 2, 2);
            break;
        case WIDTH:
            if ((request.width = cli_real()) <= 0)
                cli_bad_value("%s is not above 0", optarg);
            break;
        case ITERATIONS:
            request.iterations = cli_integer(1, MOST_ITERATIONS);
            break;
        case SCHEDULE:
            request.schedule = cli_choice((const char *const[]){"static", "flow", "any", NULL});
            break;
        case PAPER:
            request.paper = true;
        }
    }
    if (optind < argc)
        cli_usage_error("unexpected argument \"%s\": name the picture with -o", argv[optind]);
    if (request.paper && request.view_given)
        cli_usage_error("--paper has its own --size, --center, --width and --iterations");
    if (cap_checkpoint_folder())
        cli_usage_error("--cap-checkpoint cannot resume a picture, which is written as it is drawn");
    return request;
}

// Pixels are square and sampled at their centres, and the imaginary axis points up.
static struct view view_of(const struct request *request)
{
    double step = request->width / (double)request->columns;
    if (step < DBL_EPSILON / 2 * fmax(fabs(request->center[0]), fabs(request->center[1])))
        cli_note("this zoom is deeper than doubles can resolve, so the picture will be blocky");
    return (struct view){.left = request->center[0] - (double)(request->columns - 1) / 2 * step,
                         .top = request->center[1] + (double)(request->rows - 1) / 2 * step,
                         .across = step,
                         .down = -step,
                         .iterations = (int)request->iterations};
}

static struct drawing drawing_of(const struct request *request)
{
    struct problem problem;
    enum picture_format format;
    int channels;
    if (!picture_format_of(request->path, &format, &channels, &problem))
        cli_usage_error("--output: %s", problem.text);
    if (request->paper && channels == 3)
        cli_usage_error("--paper is grey: write it as .pgm or .png");
    if (request->paper)
        return (struct drawing){{-2, -2, 0.01, 0.01, 200}, SHADE_PAPER, {.format = format, .shape = {512, 512, 1, 8}}};
    struct picture_shape shape = {(int)request->columns, (int)request->rows, channels == 1 ? 1 : 3, 8};
    return (struct drawing){
        view_of(request), channels == 1 ? SHADE_GREY : SHADE_COLOUR, {.format = format, .shape = shape}};
}

int main(int argc, char **argv)
{
    cap_start(&argc, &argv);
    struct request request = read_arguments(argc, argv);
    struct drawing drawing = drawing_of(&request);
    struct problem problem;
    if (!render(&drawing, request.schedule, request.path, &problem))
        cli_fail("%s", problem.text);
    return 0;
}
