#include "codecs.hpp"

#include <openjpeg.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

namespace
{

template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

struct Cursor {
    const Codestream &bytes;
    size_t at;
};

OPJ_SIZE_T read_bytes(void *buffer, OPJ_SIZE_T wanted, void *user)
{
    auto &cursor = *static_cast<Cursor *>(user);
    const size_t count = std::min(wanted, cursor.bytes.size() - cursor.at);
    std::copy_n(cursor.bytes.data() + cursor.at, count, static_cast<uint8_t *>(buffer));
    cursor.at += count;
    return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
}

OPJ_BOOL seek_to(OPJ_OFF_T offset, void *user)
{
    auto &cursor = *static_cast<Cursor *>(user);
    if (offset < 0 || static_cast<size_t>(offset) > cursor.bytes.size())
        return OPJ_FALSE;
    cursor.at = offset;
    return OPJ_TRUE;
}

OPJ_OFF_T skip_bytes(OPJ_OFF_T count, void *user)
{
    const auto at = static_cast<OPJ_OFF_T>(static_cast<Cursor *>(user)->at);
    return seek_to(at + count, user) == OPJ_TRUE ? count : -1;
}

Owned<opj_stream_t> open_stream(Cursor &cursor)
{
    Owned<opj_stream_t> stream(opj_stream_create(1 << 16, OPJ_TRUE), opj_stream_destroy);
    opj_stream_set_user_data(stream.get(), &cursor, nullptr);
    opj_stream_set_user_data_length(stream.get(), cursor.bytes.size());
    opj_stream_set_read_function(stream.get(), read_bytes);
    opj_stream_set_seek_function(stream.get(), seek_to);
    opj_stream_set_skip_function(stream.get(), skip_bytes);
    return stream;
}

Owned<opj_codec_t> open_codec(const Codestream &bytes)
{
    // DICOM forbids the JP2 container, but some encoders write it.
    const bool bare = !bytes.empty() && bytes[0] == 0xFF;
    Owned<opj_codec_t> codec(opj_create_decompress(bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2),
                             opj_destroy_codec);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    opj_setup_decoder(codec.get(), &parameters);
    opj_decoder_set_strict_mode(codec.get(), OPJ_TRUE);
    return codec;
}

// OpenJPEG allocates for every tile of every component while it reads the header, so a hundred
// bytes could claim gigabytes. The SIZ segment tells how many there are (T.800 A.5.1).
bool is_modest(const Codestream &stream)
{
    constexpr std::array<uint8_t, 4> start = {0xFF, 0x4F, 0xFF, 0x51};
    constexpr uint64_t most_tiles = 4096;
    const auto at = std::search(stream.begin(), stream.end(), start.begin(), start.end());
    if (stream.end() - at < 42)
        return false;
    const auto number = [&](int offset, int size) {
        return std::accumulate(at + offset, at + offset + size, uint64_t{0},
                               [](uint64_t high, uint8_t low) { return high << 8 | low; });
    };
    const auto tiles = [&](int axis) {
        const uint64_t extent = number(8 + axis, 4) - number(32 + axis, 4);
        const uint64_t side = std::max<uint64_t>(number(24 + axis, 4), 1);
        return std::min((extent + side - 1) / side, most_tiles + 1);
    };
    return number(40, 2) == 1 && tiles(0) * tiles(4) <= most_tiles;
}

bool fits(const opj_image_t &image, const DicomLayout &layout)
{
    return image.numcomps == 1 && image.comps[0].w == static_cast<OPJ_UINT32>(layout.columns) &&
           image.comps[0].h == static_cast<OPJ_UINT32>(layout.rows);
}

} // namespace

bool jpeg2000_decode(const Codestream &stream, const DicomLayout &layout, uint16_t *words,
                     GError **error)
{
    Cursor cursor{stream, 0};
    const auto input = open_stream(cursor);
    const auto codec = open_codec(stream);
    opj_image_t *header = nullptr;
    const bool readable =
        is_modest(stream) && opj_read_header(input.get(), codec.get(), &header) == OPJ_TRUE;
    const Owned<opj_image_t> image(header, opj_image_destroy);
    if (!readable || !fits(*image, layout))
        return error_set(error, ERROR_MALFORMED, "its JPEG 2000 data does not match its header");
    if (opj_decode(codec.get(), input.get(), image.get()) != OPJ_TRUE ||
        opj_end_decompress(codec.get(), input.get()) != OPJ_TRUE || !fits(*image, layout) ||
        image->comps[0].data == nullptr)
        return error_set(error, ERROR_MALFORMED, "its JPEG 2000 pixels cannot be decoded");
    std::copy_n(image->comps[0].data, static_cast<size_t>(layout.rows) * layout.columns, words);
    return true;
}
