// Where voxels are, and in what units.
#include "volume_internal.h"

#include <strings.h>

void geometry_move_origin(struct volume_geometry *geometry, const double index[4])
{
    for (int row = 0; row < 3; row++)
        for (int axis = 0; axis < 3; axis++)
            geometry->to_world[row][3] += geometry->to_world[row][axis] * index[axis];
    geometry->start_time += geometry->spacing[3] * index[3];
}

double geometry_millimetres(const struct volume_geometry *geometry)
{
    int unit = geometry->units & 7;
    return unit == UNITS_METRES ? 1e3 : unit == UNITS_MICROMETRES ? 1e-3 : 1;
}

void geometry_from_lps(struct volume_geometry *geometry, const struct vector columns[4])
{
    if (!isnormal(dot(cross(columns[0], columns[1]), columns[2])) || !isfinite(length(columns[3])))
        return;
    for (int k = 0; k < 4; k++) {
        geometry->to_world[0][k] = 0 - columns[k].x;
        geometry->to_world[1][k] = 0 - columns[k].y;
        geometry->to_world[2][k] = columns[k].z;
        if (k < 3)
            geometry->spacing[k] = length(columns[k]);
    }
    geometry->space = 1; // the scanner's
    geometry->units |= UNITS_MM;
}

double millimetres_in(const char *unit)
{
    static const struct {
        const char *name;
        double millimetres;
    } units[] = {{"m", 1e3},   {"inch", 25.4},   {"cm", 10},        {"mm", 1},          {"um", 1e-3}, {"µm", 1e-3},
                 {"μm", 1e-3}, {"micron", 1e-3}, {"microns", 1e-3}, {"\\u00B5m", 1e-3}, {"nm", 1e-6}};
    for (size_t k = 0; k < sizeof units / sizeof *units; k++)
        if (strcasecmp(unit, units[k].name) == 0)
            return units[k].millimetres;
    return 0;
}
