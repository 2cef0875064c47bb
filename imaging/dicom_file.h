// One DICOM file, through DCMTK. This is all that the rest knows of that library.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct problem;
struct dicom_file;

// Reads the header, and leaves the pixels on the disk. Problems give the cause alone.
struct dicom_file *dicom_open(const char *path, struct problem *problem);
void dicom_close(struct dicom_file *file);

// Also if it has no class.
bool dicom_is_of_image_class(struct dicom_file *file);

// A tag is 0xGGGGEEEE. It is sought in the frame's own functional groups, the shared ones, and then the data set.
bool dicom_has(struct dicom_file *file, int frame, uint32_t tag);
void dicom_text(struct dicom_file *file, int frame, uint32_t tag, char *text, size_t room); // empty if it is missing
double dicom_number(struct dicom_file *file, int frame, uint32_t tag, int nth, double otherwise);

// A frame's samples in this machine's byte order: grey as it is stored, any colour as RGB pixel by pixel.
bool dicom_read_frame(struct dicom_file *file, int frame, void *samples, size_t count, size_t sample_bytes,
                      struct problem *problem);

// DCMTK has no JPEG 2000, so OpenJPEG decodes that.
bool decode_jpeg_2000(const uint8_t *code, size_t length, void *samples, size_t count, size_t sample_bytes,
                      struct problem *problem);
