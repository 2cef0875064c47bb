// The command line of cap-slice.
#include "arguments.h"
#include "opening.h"
#include "slicer.h"
#include "volume_options.h"
#include "web/server.h"

#include <cap/cap.h>
#include <string.h>

static const char help[] =
    "Usage: cap-slice import VOLUME STORE [--disks N | --disk DIR ...]\n"
    "       cap-slice extract SCAN --center=X,Y,Z --right=X,Y,Z --down=X,Y,Z --size WxH -o FILE\n"
    "       cap-slice serve [SCAN] [--port N] [--bind ADDRESS] [--cache SIZE]\n"
    "Cut any plane through a volume of any size, into a file or live in a browser.\n"
    "A VOLUME is a file or a folder of sections. A SCAN is a STORE or a VOLUME.\n"
    "\n"
    "import cuts a volume into extents, at several levels of detail, and stripes them over disks.\n"
    "  --disks N             stripe over N folders inside STORE (default 1)\n"
    "  --disk DIR            stripe over these folders instead; give it once for each\n"
    "  --labels              the values are labels: coarser levels must not mix them\n"
    "\n"
    "With a VOLUME, all three take:\n"
    "  --raw TYPE:X,Y,Z      it has no header; TYPE is uint8, int16, float32, rgb, ...\n"
    "  --series NAME         which DICOM series: its number, UID or description\n"
    "  --stack               stack sections in order, though they seem no neighbours\n"
    "  --deep-colour MODE    take 16-bit colour as luma or as 8-bit\n"
    "  --time N              only volume N of a 4D series; extract takes this with a STORE too\n"
    "  --spacing X,Y,Z       the size of a voxel in mm, instead of the file's\n"
    "  --axes LETTERS        where x, y and z point, instead of the file's: RAS, LAI, ...\n"
    "\n"
    "extract writes one slice. Coordinates are the scan's own voxel indices.\n"
    "  --center=X,Y,Z        the middle of the picture\n"
    "  --right=X,Y,Z         the step from one pixel to the next in a row\n"
    "  --down=X,Y,Z          the step from one row to the next\n"
    "  --size WxH            the picture's size in pixels\n"
    "  --window=LOW,HIGH     the values shown as black and white (default: 8-bit values\n"
    "                        unchanged, others from the least to the greatest)\n"
    "  --sampling MODE       linear (default), nearest, area or area-nearest\n"
    "  --outline N           the width of the outlines of labels, in pixels (default 1)\n"
    "  -o, --output FILE     a .png, .jpg, .pgm, .ppm or .pnm file\n"
    "\n"
    "serve shows a scan, or else a built-in phantom.\n"
    "  --port N              the port (default 8080; 0 takes any free one)\n"
    "  --bind ADDRESS        the address (default 127.0.0.1); there is no password\n"
    "  --cache SIZE          memory for extents, over all disks (default 512M)\n"
    "\n"
    "extract and serve take up to 8 overlays, each followed by its own options:\n"
    "  --overlay SCAN        a map or mask, placed by its own geometry\n"
    "  --overlay-colours MAP viridis, inferno, hot, blue-red, grey or labels\n"
    "  --overlay-window=LOW,HIGH  the values at the ends of that map\n"
    "  --overlay-opacity X   from 0, hidden, to 1\n"
    "\n"
    "  -h, --help            print this; --cap-help lists the options that place threads\n"
    "  --version             print the version\n";

enum { DISKS = CLI_LONG_ONLY, DISK, LABELS, TIME, SPACING, AXES, PORT, BIND, CACHE, OVERLAY, FIRST_STYLE_FIELD };
enum { FIRST_VIEW_FIELD = FIRST_STYLE_FIELD + STYLE_FIELDS };

#define WITH_VALUE(name, code) ((struct option){name, required_argument, NULL, code})
#define SOURCE_OPTIONS VOLUME_LONG_OPTIONS, WITH_VALUE("spacing", SPACING), WITH_VALUE("axes", AXES)
#define STYLE_OPTION(name, field) WITH_VALUE("overlay-" name, FIRST_STYLE_FIELD + (field))
#define OVERLAY_OPTIONS                                                                                           \
    WITH_VALUE("overlay", OVERLAY), STYLE_OPTION("window", STYLE_WINDOW), STYLE_OPTION("colours", STYLE_COLOURS), \
        STYLE_OPTION("opacity", STYLE_OPACITY)

// What extract and serve share.
static struct {
    struct scene scene;
    struct source_options source;
    bool describes_volume;
} given = {.scene.count = 1};

static void read_source_option(int option, struct source_options *options)
{
    struct problem problem;
    volume_take_option(option, &options->input);
    if (option == AXES && !source_check_axes(options->axes = optarg, &problem))
        cli_bad_value("%s", problem.text);
    if (option == TIME) {
        options->time = cli_integer(0, INT32_MAX);
        options->one_time = true;
    }
    if (option == SPACING) {
        cli_reals(options->spacing, 3, 3);
        for (int axis = 0; axis < 3; axis++)
            if (options->spacing[axis] < 1e-9 || options->spacing[axis] > 1e9)
                cli_bad_value("%g is not between 1e-9 and 1e9", options->spacing[axis]);
    }
}

static void read_scene_option(int option)
{
    struct scene *scene = &given.scene;
    struct problem problem;
    if (option == OVERLAY) {
        if (scene->count == MOST_SHEETS)
            cli_bad_value("there are more than %d overlays", MOST_OVERLAYS);
        scene->layers[scene->count++].path = optarg;
    } else if (option < FIRST_STYLE_FIELD || option >= FIRST_VIEW_FIELD) {
        read_source_option(option, &given.source);
        given.describes_volume = true;
    } else if (scene->count == 1) {
        cli_bad_value("it belongs after its --overlay");
    } else if (!style_set(&scene->layers[scene->count - 1].style, option - FIRST_STYLE_FIELD, optarg, &problem)) {
        cli_bad_value("%s", problem.text);
    }
}

static void name_scan(const char *path)
{
    given.scene.layers->path = path;
    if (given.describes_volume && (!path || import_has_begun(path)))
        cli_usage_error("--raw, --series, --stack, --deep-colour, --time, --spacing and --axes apply to a VOLUME only");
}

static void run_import(int argc, char **argv)
{
    const struct option options[] = {
        WITH_VALUE("disks", DISKS), WITH_VALUE("disk", DISK), {"labels", no_argument, NULL, LABELS},
        WITH_VALUE("time", TIME),   SOURCE_OPTIONS,           {0}};
    struct source_options source = {0};
    struct destination destination = {0};
    int inside = 0;
    for (int option; (option = cli_next_option(argc, argv, options, help)) != -1;)
        if (option == DISKS)
            inside = cli_integer(1, MOST_DISKS);
        else if (option == LABELS)
            destination.labels = true;
        else if (option != DISK)
            read_source_option(option, &source);
        else if (destination.disks == MOST_DISKS)
            cli_bad_value("a store has at most %d disks", MOST_DISKS);
        else if (!*(destination.folders[destination.disks++] = optarg))
            cli_bad_value("the folder's name is empty");
    if (argc - optind != 2 || !*argv[optind + 1])
        cli_usage_error("import takes a VOLUME and a STORE");
    if (inside && destination.disks)
        cli_usage_error("give either --disks or --disk");
    if (!destination.disks)
        destination.disks = inside ? inside : 1;
    destination.store = argv[optind + 1];
    slicer_prepare(destination.disks); // so that the map for serving the store fits
    struct problem problem;
    if (!import_volume(argv[optind], &source, &destination, &problem))
        cli_fail("%s", problem.text);
}

static void extract(const struct view *view, const char *path)
{
    struct problem problem;
    struct picture_settings settings = {0};
    if (!picture_format_of(path, &settings.format, &settings.shape.channels, &problem))
        cli_usage_error("%s", problem.text);
    struct order order;
    if (!scene_open(&given.scene, &given.source, 0, false, &problem) ||
        !view_order(view, &given.scene, settings, &order, &problem))
        cli_fail("%s", problem.text);
    struct picture_writer *writer = picture_create(path, &order.blend.picture, &problem);
    bool drawn = writer && slicer_draw(&order, writer, &problem);
    if (!drawn)
        picture_abandon(writer);
    if (!drawn || !picture_finish(writer, &problem))
        cli_fail("%s", problem.text);
}

static void run_extract(int argc, char **argv)
{
    struct option options[] = {
        [VIEW_FIELDS] = {"output", required_argument, NULL, 'o'}, SOURCE_OPTIONS, OVERLAY_OPTIONS, {0}};
    for (int field = 0; field < VIEW_FIELDS; field++)
        options[field] = WITH_VALUE(view_field_names[field], FIRST_VIEW_FIELD + field);
    struct view view = {0};
    struct problem problem;
    const char *path = NULL;
    for (int option; (option = cli_next_option(argc, argv, options, help)) != -1;)
        if (option == 'o')
            path = optarg;
        else if (option < FIRST_VIEW_FIELD || option >= FIRST_VIEW_FIELD + VIEW_FIELDS)
            read_scene_option(option);
        else if (!view_set(&view, option - FIRST_VIEW_FIELD, optarg, &problem))
            cli_bad_value("%s", problem.text);
    if (argc - optind != 1)
        cli_usage_error("extract takes one STORE or VOLUME");
    if (!view_check(&view, &problem))
        cli_usage_error("--%s", problem.text);
    if (!path)
        cli_usage_error("-o FILE is missing");
    name_scan(argv[optind]);
    extract(&view, path);
}

static void run_serve(int argc, char **argv)
{
    const struct option options[] = {WITH_VALUE("port", PORT),
                                     WITH_VALUE("bind", BIND),
                                     WITH_VALUE("cache", CACHE),
                                     WITH_VALUE("time", TIME),
                                     SOURCE_OPTIONS,
                                     OVERLAY_OPTIONS,
                                     {0}};
    const char *address = "127.0.0.1";
    int64_t port = 8080, cache_bytes = 512 << 20;
    for (int option; (option = cli_next_option(argc, argv, options, help)) != -1;)
        if (option == PORT)
            port = cli_integer(0, UINT16_MAX);
        else if (option == BIND)
            address = optarg;
        else if (option == CACHE)
            cache_bytes = cli_bytes(0);
        else
            read_scene_option(option);
    if (argc - optind > 1)
        cli_usage_error("serve takes one STORE or VOLUME");
    name_scan(optind < argc ? argv[optind] : NULL);

    server_limit_idle_memory();
    struct problem problem;
    int listener = server_listen(address, (int)port, &problem);
    if (listener < 0 || !scene_open(&given.scene, &given.source, cache_bytes, true, &problem) ||
        !server_run(listener, &given.scene, &problem))
        cli_fail("%s", problem.text);
}

int main(int argc, char **argv)
{
    cap_start(&argc, &argv);
    const char *command = argc > 1 ? argv[1] : "";
    if (strcmp(command, "import") == 0) {
        run_import(argc - 1, argv + 1);
    } else if (strcmp(command, "extract") == 0) {
        run_extract(argc - 1, argv + 1);
    } else if (strcmp(command, "serve") == 0) {
        run_serve(argc - 1, argv + 1);
    } else if (*command && *command != '-') {
        cli_usage_error("\"%s\" is not a command: import, extract or serve", command);
    } else {
        cli_next_option(argc > 2 ? 2 : argc, argv, (const struct option[]){{0}}, help);
        cli_usage_error("a command is missing: import, extract or serve");
    }
    return 0;
}
