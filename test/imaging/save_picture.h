// A whole picture to a file.
#pragma once

#include "picture.h"

static inline bool save_picture(const char *path, const struct picture_settings *settings, const void *pixels,
                                struct problem *problem)
{
    struct picture_writer *writer = picture_create(path, settings, problem);
    if (writer && picture_write(writer, pixels, settings->shape.height, problem))
        return picture_finish(writer, problem);
    picture_abandon(writer);
    return false;
}
