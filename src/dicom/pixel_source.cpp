// Reads pixels long after their header was parsed, if possible without parsing it again.
#include "pixels.hpp"

#include <memory>

struct DicomPixels {
    std::string path;
    FileStamp stamp;
    E_TransferSyntax syntax;
    DicomLayout layout;
    Extents extents;
    std::unique_ptr<DicomFile> parsed; // or null
    bool plain;
};

namespace
{

bool read_plain(const DicomPixels &pixels, const OpenFile &file, uint16_t *words, GError **error)
{
    if (!file.read(words, pixels.extents[0].offset, pixels.extents[0].size))
        return error_set(error, ERROR_MALFORMED, "its pixels cannot be read");
    widen_samples(pixels.layout, words);
    return true;
}

bool read_compressed(const DicomPixels &pixels, const OpenFile &file, uint16_t *words,
                     GError **error)
try {
    Codestream stream;
    for (const Extent &extent : pixels.extents) {
        const size_t filled = stream.size();
        stream.resize(filled + extent.size);
        if (!file.read(&stream[filled], extent.offset, extent.size))
            return error_set(error, ERROR_MALFORMED, "the pixels of frame 1 are missing");
    }
    return decode_codestream(pixels.syntax, stream, pixels.layout, words, error);
} catch (const std::exception &exception) {
    return error_set(error, ERROR_MALFORMED, "its pixels cannot be decoded (%s)", exception.what());
}

bool read_frame(const DicomPixels &pixels, const OpenFile &file, int frame, uint16_t *words,
                GError **error)
{
    bool sound = false;
    if (pixels.plain) {
        sound = read_plain(pixels, file, words, error);
    } else if (!pixels.extents.empty()) {
        sound = read_compressed(pixels, file, words, error);
    } else if (pixels.parsed != nullptr) {
        sound = dicom_pixels_decode(pixels.parsed.get(), &pixels.layout, frame, words, error);
    } else {
        const std::unique_ptr<DicomFile> again(dicom_file_read(pixels.path.c_str(), error));
        if (again == nullptr)
            return false;
        sound = dicom_pixels_decode(again.get(), &pixels.layout, frame, words, error);
    }
    if (!sound)
        g_prefix_error(error, "is damaged: ");
    return sound;
}

} // namespace

DicomPixels *dicom_pixels_new(DicomFile *file, const DicomLayout *layout, bool keep_parsed)
{
    std::unique_ptr<DicomFile> owned(file);
    auto pixels = std::make_unique<DicomPixels>();
    pixels->path = file->path;
    pixels->stamp = file->stamp;
    pixels->syntax = file->format.getDataset()->getOriginalXfer();
    pixels->layout = *layout;
    pixels->extents = extents_of_single_frame(*file, *layout);
    pixels->plain = !pixels->extents.empty() && DcmXfer(pixels->syntax).usesNativeFormat();
    if (keep_parsed)
        pixels->parsed = std::move(owned);
    return pixels.release();
}

void dicom_pixels_free(DicomPixels *pixels)
{
    delete pixels;
}

bool dicom_pixels_are_plain(const DicomPixels *pixels)
{
    return pixels->plain;
}

bool dicom_pixels_read(const DicomPixels *pixels, int frame, uint16_t *words, GError **error)
{
    const OpenFile file(pixels->path.c_str());
    if (!file.is_open())
        return error_set_errno(error, "cannot be opened");
    const bool sound = read_frame(*pixels, file, frame, words, error);
    // Afterwards, so that a change during the read counts too.
    if (file.stamp() == pixels->stamp)
        return sound;
    g_clear_error(error);
    return error_set(error, ERROR_IO, "changed while its series was being analysed");
}
