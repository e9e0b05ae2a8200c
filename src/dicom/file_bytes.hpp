// A file's bytes, read by offset. DCMTK's own reader asks the kernel for its position between
// elements.
#pragma once

#include <dcmtk/dcmdata/dcerror.h>
#include <dcmtk/dcmdata/dcistrma.h>

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Enough to tell that a file was written to or replaced.
struct FileStamp {
    off_t size = 0;
    time_t seconds = 0;
    long nanoseconds = 0;

    bool operator==(const FileStamp &) const = default;
};

class OpenFile
{
  public:
    // errno tells why, if it is not open then.
    explicit OpenFile(const char *path) : descriptor(open(path, O_RDONLY | O_CLOEXEC))
    {
    }
    OpenFile(const OpenFile &) = delete;
    OpenFile &operator=(const OpenFile &) = delete;
    ~OpenFile()
    {
        if (is_open())
            close(descriptor);
    }

    [[nodiscard]] bool is_open() const
    {
        return descriptor >= 0;
    }

    [[nodiscard]] FileStamp stamp() const
    {
        struct stat status{};
        fstat(descriptor, &status);
        return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    }

    // False unless all of them are there.
    bool read(void *buffer, off_t offset, off_t size) const
    {
        for (off_t done = 0; done < size;) {
            const ssize_t count = TEMP_FAILURE_RETRY(
                pread(descriptor, static_cast<char *>(buffer) + done, size - done, offset + done));
            if (count <= 0)
                return false;
            done += count;
        }
        return true;
    }

  private:
    int descriptor;
};

class FileProducer : public DcmProducer
{
  public:
    FileProducer(const OpenFile &opened, off_t bytes) : file(opened), size(bytes)
    {
    }

    [[nodiscard]] OFBool good() const override
    {
        return state.good();
    }

    [[nodiscard]] OFCondition status() const override
    {
        return state;
    }

    OFBool eos() override
    {
        return position == size;
    }

    offile_off_t avail() override
    {
        return size - position;
    }

    offile_off_t read(void *buffer, offile_off_t wanted) override
    {
        const off_t count = std::min<off_t>(wanted, avail());
        if (!good() || buffer == nullptr || count <= 0)
            return 0;
        if (count > WINDOW ? file.read(buffer, position, count) : read_in_window(buffer, count))
            return skip(count);
        state = EC_InvalidStream;
        return 0;
    }

    offile_off_t skip(offile_off_t wanted) override
    {
        const off_t count = good() ? std::clamp<off_t>(wanted, 0, avail()) : 0;
        position += count;
        return count;
    }

    void putback(offile_off_t count) override
    {
        if (count <= position)
            position -= count;
        else
            state = EC_PutbackFailed;
    }

  private:
    static constexpr off_t WINDOW = 8192; // holds most headers whole

    const OpenFile &file;
    off_t size, position = 0;
    off_t window_start = 0, window_end = 0;
    std::array<char, WINDOW> window{};
    OFCondition state = EC_Normal;

    bool read_in_window(void *buffer, off_t count)
    {
        if (position < window_start || position + count > window_end) {
            window_start = position;
            window_end = std::min(position + WINDOW, size);
            if (!file.read(window.data(), window_start, window_end - window_start))
                return false;
        }
        std::copy_n(&window[position - window_start], count, static_cast<char *>(buffer));
        return true;
    }
};
