// What pixel_source.cpp needs of pixels.cpp.
#pragma once

#include "codecs.hpp"
#include "handles.hpp"

struct Extent {
    off_t offset, size;
};
using Extents = std::vector<Extent>;

// Where in the file its only frame lies, as it is or as the pieces of one codestream. Empty if
// it takes DCMTK to read the frame, or to tell what is wrong with it.
Extents extents_of_single_frame(DicomFile &file, const DicomLayout &layout);

bool decode_codestream(E_TransferSyntax syntax, const Codestream &stream, const DicomLayout &layout,
                       uint16_t *words, GError **error);
