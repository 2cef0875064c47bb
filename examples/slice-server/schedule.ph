// The tokens and threads of cap-slice. A map places each Storage[d] in a process that sees disk d.
#pragma once

#include "slicer.h"
#include "store/stripe.h"

token SetupT   { struct layout layout; int disk, cached_extents; char path[PATH_MAX]; };
token ViewT    { struct order order; int sheet; struct errands errands; };
token RequestT { struct plane plane; struct rendering rendering; struct errand errand; int sheet, disk; };
token RecordT  { bool verified; uint8_t bytes[]; };
token ExtentsT { RequestT request; bool verified; RecordT records[ERRAND_EXTENTS]; };
token PartT    { int sheet; struct span spans[]; uint8_t pixels[]; };
token SheetT   { uint8_t pixels[]; };
token SliceT   { struct blend blend; SheetT sheets[MOST_SHEETS]; };
token BandT    { int first, rows; SliceT slice; };
token StripsT  { size_t sizes[]; uint8_t bytes[]; };

process MainT {};
process DiskT {
variables:
    struct stripe stripe;
    int descriptor;
    struct cache *cache; // of RecordT
operations:
    Open in SetupT *setup;
    Read in RequestT *request out ExtentsT *extents;
    Verify in ExtentsT *extents out ExtentsT *sound;
};
process CutterT {
operations:
    Cut in ExtentsT *extents out PartT *part;
};
process StorageT {
subprocesses:
    DiskT Disk;
    CutterT Cutter[];
operations:
    Fetch in RequestT *request out ExtentsT *extents;
};
process PackerT {
operations:
    Pack in BandT *band out StripsT *strip;
};
process ServerT {
subprocesses:
    MainT Main;
    StorageT Storage[]; // one for each of the scan's disks, and then of each overlay's
    PackerT Packer[];
operations:
    Slice in ViewT *view out SliceT *slice;
    Picture in ViewT *view out StripsT *strips;
};
extern ServerT Server;

uint8_t *sheet_pixels(SliceT *slice, int sheet);
