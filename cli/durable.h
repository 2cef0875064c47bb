// Steps that outlast a power cut. Each returns 0 or an errno.
#pragma once

// Waits until a file's contents, or the names in a folder, are on the disk.
int sync_descriptor(int descriptor);
int sync_path(const char *path);

// Likewise for the folder that holds `path`, after making, renaming or removing that name.
int sync_name(const char *path);
