// What the opaque handles of dicom/dataset.h stand for.
#pragma once

#include "file_bytes.hpp"

#include "orbitd/dicom/dataset.h"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpxitem.h>

#include <mutex>
#include <string>
#include <vector>

using Fragments = std::vector<DcmPixelItem *>;

struct DicomFile {
    DcmFileFormat format;
    std::string path;
    FileStamp stamp; // from before it was parsed
    size_t weight = 0;
    std::vector<Fragments> frames; // of compressed pixel data, once one has been asked for
    std::mutex lock; // DCMTK moves a cursor through its lists even when it only reads them
};

// Those of compressed pixel data, without the offset table.
Fragments fragments_in(DicomFile &file);

inline DcmItem *unwrap(DicomItem *item)
{
    return reinterpret_cast<DcmItem *>(item);
}

inline DicomItem *wrap(DcmItem *item)
{
    return reinterpret_cast<DicomItem *>(item);
}

inline DcmTagKey tag_key(DicomTag tag)
{
    return {static_cast<Uint16>(tag >> 16), static_cast<Uint16>(tag)};
}
