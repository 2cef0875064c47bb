// Decodes one JPEG 2000 picture from memory, with OpenJPEG.
#include "dicom_file.h"
#include "problem.h"

#include <openjpeg.h>
#include <string.h>
#include <sys/param.h>

struct code {
    const uint8_t *bytes;
    size_t length, at;
};

static OPJ_SIZE_T read_code(void *buffer, OPJ_SIZE_T count, void *context)
{
    struct code *code = context;
    if (code->at >= code->length)
        return (OPJ_SIZE_T)-1;
    count = MIN(count, code->length - code->at);
    memcpy(buffer, code->bytes + code->at, count);
    code->at += count;
    return count;
}

static OPJ_OFF_T skip_code(OPJ_OFF_T count, void *context)
{
    ((struct code *)context)->at += count;
    return count;
}

static OPJ_BOOL seek_code(OPJ_OFF_T place, void *context)
{
    ((struct code *)context)->at = place;
    return OPJ_TRUE;
}

static bool has_samples(const opj_image_t *image, size_t count)
{
    for (unsigned channel = 0; channel < image->numcomps; channel++)
        if ((size_t)image->comps[channel].w * image->comps[channel].h * image->numcomps != count)
            return false;
    return true;
}

static void interleave(const opj_image_t *image, void *samples, size_t count, size_t sample_bytes)
{
    for (size_t k = 0; k < count; k++) {
        int32_t sample = image->comps[k % image->numcomps].data[k / image->numcomps];
        if (sample_bytes == 1)
            ((uint8_t *)samples)[k] = sample;
        else if (sample_bytes == 2)
            ((uint16_t *)samples)[k] = sample;
        else
            ((int32_t *)samples)[k] = sample;
    }
}

bool decode_jpeg_2000(const uint8_t *bytes, size_t length, void *samples, size_t count, size_t sample_bytes,
                      struct problem *problem)
{
    struct code code = {bytes, length, 0};
    opj_codec_t *codec = opj_create_decompress(length && *bytes == 0xff ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
    opj_stream_t *stream = opj_stream_default_create(OPJ_TRUE);
    opj_image_t *image = NULL;
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    opj_stream_set_user_data(stream, &code, NULL);
    opj_stream_set_user_data_length(stream, length);
    opj_stream_set_read_function(stream, read_code);
    opj_stream_set_skip_function(stream, skip_code);
    opj_stream_set_seek_function(stream, seek_code);
    bool decoded = codec && stream && opj_setup_decoder(codec, &parameters) && opj_read_header(stream, codec, &image) &&
                   has_samples(image, count) && opj_decode(codec, stream, image) && has_samples(image, count);
    if (decoded)
        interleave(image, samples, count, sample_bytes);
    opj_image_destroy(image);
    opj_stream_destroy(stream);
    opj_destroy_codec(codec);
    return decoded || problem_set(problem, "damaged DICOM: its JPEG 2000 cannot be decoded");
}
