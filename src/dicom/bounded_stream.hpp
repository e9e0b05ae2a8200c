// A file as DCMTK's parser reads it, which ends as soon as parsing has cost too much. DCMTK sets
// no bound of its own, and what the parser does is a surer measure than a second parser's guess.
#pragma once

#include "file_bytes.hpp"

#include "orbitd/dicom/dataset.h"

#include <dcmtk/dcmdata/dcerror.h>
#include <dcmtk/dcmdata/dcistrmf.h>

#include <ctime>

class BoundedStream : public DcmInputStream
{
  public:
    // The arguments must outlive it.
    BoundedStream(FileProducer &bytes, const char *name, size_t most)
        : DcmInputStream(&bytes), producer(bytes), path(name), most_weight(most)
    {
    }

    const char *excess = nullptr; // the limit that was passed, completing "The file ..."
    size_t weight = 0;            // about the bytes of memory that the data set has taken

    OFBool good() const override
    {
        return excess == nullptr && DcmInputStream::good();
    }

    OFCondition status() const override
    {
        return excess == nullptr ? DcmInputStream::status() : OFCondition(EC_InvalidStream);
    }

    // A long value is skipped, not read, unless it is deflated. Then it is asked for in one piece.
    offile_off_t read(void *buffer, offile_off_t size) override
    {
        return charge(size) ? DcmInputStream::read(buffer, size) : 0;
    }

    // The parser marks its place before each element and item, and recurses into each sequence.
    void mark() override
    {
        DcmInputStream::mark();
        charge(ELEMENT_BYTES);
        if (stack_top - stack_position() > STACK_BYTES)
            excess = "is damaged: its sequences are nested too deeply";
        // Elements in falling order take a time that grows with the square of their number.
        if (++elements % 1024 == 0 && thread_seconds() - start_seconds > MOST_SECONDS)
            excess = "is damaged: it takes more than 10 s to parse";
    }

    // Where a long value can be found again, which is nowhere in a deflated file.
    [[nodiscard]] DcmInputStreamFactory *newFactory() const override
    {
        return currentProducer() == &producer ? new DcmInputFileStreamFactory(path, tell())
                                              : nullptr;
    }

  private:
    static constexpr size_t ELEMENT_BYTES = 200;
    static constexpr intptr_t STACK_BYTES = 256 << 10;
    static constexpr double MOST_SECONDS = 10;

    const FileProducer &producer;
    const char *path;
    size_t most_weight;
    intptr_t stack_top = stack_position();
    double start_seconds = thread_seconds();
    size_t elements = 0;

    static intptr_t stack_position()
    {
        return reinterpret_cast<intptr_t>(__builtin_frame_address(0));
    }

    // Of the processor, so that a busy machine refuses nothing more than an idle one.
    static double thread_seconds()
    {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
    }

    bool charge(size_t bytes)
    {
        weight += bytes;
        if (weight > most_weight)
            excess = "takes more than the limit of 512 MiB once inflated and parsed";
        return weight <= most_weight;
    }
};
