#include "affine.h"

#include <math.h>

void affine_apply(const struct affine *map, const double from[3], double weight, double to[3])
{
    for (int i = 0; i < 3; i++) {
        const double *row = map->rows[i];
        to[i] = row[0] * from[0] + row[1] * from[1] + row[2] * from[2] + row[3] * weight;
    }
}

double affine_spacing(const struct affine *map, int axis)
{
    return hypot(hypot(map->rows[0][axis], map->rows[1][axis]), map->rows[2][axis]);
}

static double cofactor(const struct affine *map, int row, int column)
{
    const double *a = map->rows[(row + 1) % 3], *b = map->rows[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

static double determinant(const struct affine *map)
{
    const double *row = map->rows[0];
    return row[0] * cofactor(map, 0, 0) + row[1] * cofactor(map, 0, 1) + row[2] * cofactor(map, 0, 2);
}

bool affine_has_volume(const struct affine *map)
{
    return isnormal(determinant(map)) && isfinite(map->rows[0][3] + map->rows[1][3] + map->rows[2][3]);
}

struct affine affine_between(const struct affine *from, const struct affine *to)
{
    struct affine between = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++) {
            for (int k = 0; k < 3; k++)
                between.rows[row][column] +=
                    cofactor(to, k, row) * (from->rows[k][column] - (column == 3 ? to->rows[k][3] : 0));
            between.rows[row][column] /= determinant(to);
        }
    return between;
}
