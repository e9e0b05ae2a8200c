// What the opaque handles of dicom/dataset.h stand for.
#pragma once

#include "orbitd/dicom/dataset.h"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpxitem.h>

#include <mutex>
#include <vector>

struct DicomFile {
    DcmFileFormat format;
    std::mutex lock; // DCMTK moves a cursor through its lists even when it only reads them
};

using Fragments = std::vector<DcmPixelItem *>;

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
