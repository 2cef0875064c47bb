#include "errand.h"

bool next_errand(struct errands *errands, const struct layout *layout, const struct plane *plane, struct extent like,
                 struct errand *errand)
{
    while (errands->count < MIN(ERRAND_EXTENTS * layout->disks, LOOKAHEAD) && walk_next(&errands->walk, plane, &like))
        errands->found[errands->count++] = (struct found){like, layout_disk_of(layout, like)};
    *errand = (struct errand){.disk = errands->found->disk};
    int kept = 0;
    for (int i = 0; i < errands->count; i++)
        if (errands->found[i].disk == errand->disk && errand->count < ERRAND_EXTENTS)
            errand->extents[errand->count++] = errands->found[i].extent;
        else
            errands->found[kept++] = errands->found[i];
    errands->count = kept;
    return errand->count > 0;
}
