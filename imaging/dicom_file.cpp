// DCMTK rather than GDCM, which aborts the program on a truncated file.
extern "C" {
#include "dicom_file.h"

bool problem_set(struct problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));
}

#include <dcmtk/config/osconfig.h>

#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmdata/dctk.h>
#include <dcmtk/dcmimage/diregist.h>
#include <dcmtk/dcmimgle/dcmimage.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>

#include <cmath>
#include <mutex>
#include <vector>

struct dicom_file {
    DcmFileFormat format;
    DcmFileCache cache;
    // Without an offset table, only decoding a frame tells where the next begins.
    int next_frame = 0;
    Uint32 next_fragment = 0;
};

static void start_library()
{
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    dcmEnableUnknownVRConversion.set(OFTrue);
    DcmRLEDecoderRegistration::registerCodecs();
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
}

dicom_file *dicom_open(const char *path, problem *problem)
{
    static std::once_flag once;
    std::call_once(once, start_library);
    auto *file = new dicom_file;
    OFCondition status = file->format.loadFile(path);
    if (status.good())
        return file;
    bool cut =
        status == EC_StreamNotifyClient || status == EC_InvalidStream || status == EC_SequDelimitationItemMissing;
    problem_set(problem, "damaged DICOM: %s", cut ? "the file is truncated" : status.text());
    delete file;
    return nullptr;
}

void dicom_close(dicom_file *file)
{
    delete file;
}

bool dicom_is_of_image_class(dicom_file *file)
{
    OFString uid;
    if (file->format.getDataset()->findAndGetOFString(DCM_SOPClassUID, uid).bad())
        file->format.getMetaInfo()->findAndGetOFString(DCM_MediaStorageSOPClassUID, uid);
    return uid.empty() || dcmIsImageStorageSOPClassUID(uid.c_str());
}

static DcmElement *find(dicom_file *file, int frame, uint32_t tag)
{
    DcmDataset *data = file->format.getDataset();
    const DcmTagKey key(tag >> 16, tag & 0xffff);
    DcmItem *group = nullptr;
    DcmElement *element = nullptr;
    bool found = (data->findAndGetSequenceItem(DCM_PerFrameFunctionalGroupsSequence, group, frame).good() &&
                  group->findAndGetElement(key, element, OFTrue).good()) ||
                 (data->findAndGetSequenceItem(DCM_SharedFunctionalGroupsSequence, group).good() &&
                  group->findAndGetElement(key, element, OFTrue).good()) ||
                 data->findAndGetElement(key, element).good();
    return found ? element : nullptr;
}

bool dicom_has(dicom_file *file, int frame, uint32_t tag)
{
    return find(file, frame, tag) != nullptr;
}

void dicom_text(dicom_file *file, int frame, uint32_t tag, char *text, size_t room)
{
    OFString value;
    if (DcmElement *element = find(file, frame, tag))
        element->getOFStringArray(value);
    snprintf(text, room, "%s", value.c_str());
}

double dicom_number(dicom_file *file, int frame, uint32_t tag, int nth, double otherwise)
{
    DcmElement *element = find(file, frame, tag);
    OFString value;
    if (!element || element->getOFString(value, nth).bad())
        return otherwise;
    char *end;
    double number = strtod(value.c_str(), &end);
    return *end || value.empty() || !std::isfinite(number) ? otherwise : number;
}

// A frame may take several fragments, of which the first begins with the codestream's signature or a JP2 box.
static bool read_jpeg_2000(DcmPixelData *pixels, E_TransferSyntax syntax, int frame, void *samples, size_t count,
                           size_t sample_bytes, problem *problem)
{
    DcmPixelSequence *fragments = nullptr;
    std::vector<uint8_t> code;
    pixels->getEncapsulatedRepresentation(syntax, nullptr, fragments);
    DcmObject *next = fragments ? fragments->nextInContainer(nullptr) : nullptr; // the offset table
    for (int at = -1; next && at <= frame && (next = fragments->nextInContainer(next));) {
        auto *fragment = static_cast<DcmPixelItem *>(next);
        uint8_t start[8] = {0};
        fragment->getPartialValue(start, 0, sizeof start);
        at += memcmp(start, "\xff\x4f\xff\x51", 4) == 0 || memcmp(start + 4, "jP  ", 4) == 0;
        if (at == frame) {
            code.resize(code.size() + fragment->getLength());
            fragment->getPartialValue(code.data() + code.size() - fragment->getLength(), 0, fragment->getLength());
        }
    }
    return decode_jpeg_2000(code.data(), code.size(), samples, count, sample_bytes, problem);
}

static OFCondition read_grey(dicom_file *file, DcmElement *pixels, int frame, void *samples, size_t bytes)
{
    std::vector<uint8_t> even(bytes + bytes % 2);
    OFString colours;
    DcmDataset *data = file->format.getDataset();
    Uint32 fragment = frame == file->next_frame ? file->next_fragment : 0;
    OFCondition status =
        pixels->getUncompressedFrame(data, frame, fragment, even.data(), even.size(), colours, &file->cache);
    if (status.bad()) {
        fragment = 0;
        status = EC_Normal;
        for (int each = 0; each <= frame && status.good(); each++)
            status =
                pixels->getUncompressedFrame(data, each, fragment, even.data(), even.size(), colours, &file->cache);
    }
    file->next_frame = frame + 1;
    file->next_fragment = fragment;
    memcpy(samples, even.data(), bytes);
    return status;
}

static bool read_colour(dicom_file *file, int frame, void *samples, size_t count, size_t sample_bytes, problem *problem)
{
    DcmDataset *data = file->format.getDataset();
    DicomImage image(data, data->getOriginalXfer(), CIF_UsePartialAccessToPixelData, frame, 1);
    int bits = 8 * static_cast<int>(sample_bytes);
    return (image.getStatus() == EIS_Normal && image.getOutputDataSize(bits) == count * sample_bytes &&
            image.getOutputData(samples, count * sample_bytes, bits)) ||
           problem_set(problem, "damaged DICOM: its colours cannot be decoded");
}

bool dicom_read_frame(dicom_file *file, int frame, void *samples, size_t count, size_t sample_bytes, problem *problem)
{
    DcmDataset *data = file->format.getDataset();
    const DcmXfer syntax(data->getOriginalXfer());
    const size_t bytes = count * sample_bytes;
    OFString colours;
    data->findAndGetOFString(DCM_PhotometricInterpretation, colours);
    const bool grey = colours.empty() || colours.find("MONOCHROME") == 0;

    DcmElement *pixels = nullptr;
    OFCondition status;
    if (data->findAndGetElement(DCM_FloatPixelData, pixels).good() ||
        data->findAndGetElement(DCM_DoubleFloatPixelData, pixels).good()) {
        status = pixels->getPartialValue(samples, frame * bytes, bytes, &file->cache);
    } else if (data->findAndGetElement(DCM_PixelData, pixels).bad() || pixels->ident() != EVR_PixelData) {
        return problem_set(problem, "damaged DICOM: it has no pixels");
    } else if (syntax.getXfer() == EXS_JPEG2000 || syntax.getXfer() == EXS_JPEG2000LosslessOnly) {
        if (!grey && colours != "RGB" && colours != "YBR_RCT" && colours != "YBR_ICT")
            return problem_set(problem, "JPEG 2000 in the colours %.20s is not read", colours.c_str());
        return read_jpeg_2000(static_cast<DcmPixelData *>(pixels), syntax.getXfer(), frame, samples, count,
                              sample_bytes, problem);
    } else if (syntax.isEncapsulated() && !DcmCodecList::canChangeCoding(syntax.getXfer(), EXS_LittleEndianExplicit)) {
        return problem_set(problem, "its compression, %s, is not read", syntax.getXferName());
    } else if (!grey) {
        return read_colour(file, frame, samples, count, sample_bytes, problem);
    } else {
        status = read_grey(file, pixels, frame, samples, bytes);
        // DCMTK turns 16-bit words round, which leaves the halves of a wider sample in the file's order.
        if (sample_bytes == 4 && syntax.getByteOrder() != gLocalByteOrder)
            for (auto *word = static_cast<uint16_t *>(samples); count--; word += 2)
                std::swap(word[0], word[1]);
    }
    return status.good() ||
           problem_set(problem, "damaged DICOM: frame %d cannot be decoded: %s", frame + 1, status.text());
}
