// What a user asks to see. The command line and the server read it with the same names and limits.
#pragma once

#include "cut/resample.h"
#include "scene.h"

enum { MOST_PIXELS = 4096 * 4096 };

enum view_field {
    VIEW_CENTER,
    VIEW_RIGHT,
    VIEW_DOWN,
    VIEW_SIZE,
    VIEW_WINDOW,
    VIEW_SAMPLING,
    VIEW_TIME,
    VIEW_OUTLINE,
    VIEW_FIELDS
};
extern const char *const view_field_names[], *const style_field_names[]; // end with NULL

// Starts zeroed.
struct view {
    bool given[VIEW_FIELDS];
    struct frame frame;
    bool nearest, by_area;
    int time, outline;
    struct style styles[MOST_SHEETS]; // of the layers: what is given here comes before their own
};

// A problem leaves the field's name to the caller.
bool view_set(struct view *view, enum view_field field, const char *text, struct problem *problem);
bool style_set(struct style *style, enum style_field field, const char *text, struct problem *problem);

// Checks the fields together.
bool view_check(const struct view *view, struct problem *problem);

// A view as the kernels take it: one cut for each sheet.
struct order {
    struct blend blend;
    struct cut {
        struct layout layout;
        int first_disk;
        struct plane plane;
        struct rendering rendering;
        struct extent like; // has the level and the time
    } cuts[MOST_SHEETS];
};

// Of `picture`, the size is ignored, and 0 channels are as many as it takes.
bool view_order(const struct view *view, const struct scene *scene, struct picture_settings picture,
                struct order *order, struct problem *problem);
