#include "net_link.hpp"

#include <dcmtk/dcmnet/cond.h>
#include <dcmtk/dcmnet/dcmtrans.h>
#include <openssl/err.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

// The socket never blocks: all waiting is done in ready(), where it is counted.
class Link::Connection : public DcmTCPConnection
{
  public:
    Connection(Link &owner, int socket) : DcmTCPConnection(socket), link(owner)
    {
        fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);
    }

    ~Connection() override
    {
        Connection::close();
    }

    // No DICOM PDU starts as a TLS record does, so one port serves both.
    OFCondition serverSideHandshake() override
    {
        uint8_t first = 0;
        if (!wait_for(POLLIN))
            return outcome(false);
        if (recv(getSocket(), &first, 1, MSG_PEEK) != 1 || first != SSL3_RT_HANDSHAKE)
            return outcome(true);
        return outcome(link.tls.certificate ? shake_hands(SSL_accept)
                                            : fail("it speaks TLS, which is not set up here"));
    }

    OFCondition clientSideHandshake() override
    {
        return outcome(!link.tls.ca || shake_hands(SSL_connect));
    }

    ssize_t read(void *buffer, size_t size) override
    {
        size = std::min<uint64_t>(size, link.left.bytes);
        if (size == 0) {
            fail("it sent more than the limit of " + std::to_string(link.granted.bytes) + " bytes");
            return -1;
        }
        const ssize_t count =
            session ? over_tls([&] { return SSL_read(session.get(), buffer, chunk(size)); })
                    : over_tcp(POLLIN, [&] { return recv(getSocket(), buffer, size, 0); });
        link.left.bytes -= std::max<ssize_t>(count, 0);
        return earn(count);
    }

    // DCMTK takes a short write for a failure.
    ssize_t write(void *buffer, size_t size) override
    {
        for (size_t done = 0; done < size;) {
            const char *rest = static_cast<char *>(buffer) + done;
            const int length = chunk(size - done);
            const ssize_t count =
                session ? over_tls([&] { return SSL_write(session.get(), rest, length); })
                        : over_tcp(POLLOUT,
                                   [&] { return send(getSocket(), rest, length, MSG_NOSIGNAL); });
            if (earn(count) <= 0)
                return -1;
            done += count;
        }
        return static_cast<ssize_t>(size);
    }

    OFBool networkDataAvailable(int seconds) override
    {
        return (session && SSL_pending(session.get()) > 0) || ready(POLLIN, seconds);
    }

    OFBool isTransparentConnection() override
    {
        return !session;
    }

    void close() override
    {
        if (session && link.problem.empty())
            SSL_shutdown(session.get());
        session.reset();
        DcmTCPConnection::close();
    }

  private:
    Link &link;
    TlsSession session;

    static int chunk(size_t size)
    {
        return static_cast<int>(std::min<size_t>(size, 1 << 20));
    }

    bool fail(const std::string &cause)
    {
        if (link.problem.empty())
            link.problem = cause;
        errno = EIO; // DCMTK would try again after EINTR
        return false;
    }

    static OFCondition outcome(bool good)
    {
        return good ? EC_Normal : OFCondition(DUL_NETWORKCLOSED);
    }

    bool ready(short event, double seconds)
    {
        pollfd watched = {getSocket(), event, 0};
        const double limit = std::max(std::min(seconds, link.left.seconds), 0.0);
        const gint64 start = g_get_monotonic_time();
        const auto milliseconds = static_cast<int>(std::ceil(limit * 1000));
        const bool is_ready = TEMP_FAILURE_RETRY(poll(&watched, 1, milliseconds)) > 0;
        link.left.seconds -= static_cast<double>(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        return is_ready;
    }

    bool wait_for(short event)
    {
        return (link.left.seconds > 0 && ready(event, link.left.seconds)) ||
               fail("it was silent or too slow for " +
                    std::to_string(std::lround(link.granted.seconds)) + " s");
    }

    ssize_t earn(ssize_t count)
    {
        if (count > 0)
            link.left.seconds =
                std::min(link.granted.seconds, link.left.seconds + (static_cast<double>(count) /
                                                                    link.granted.bytes_per_second));
        return count;
    }

    template <typename Call> ssize_t over_tcp(short event, Call call)
    {
        for (;;) {
            const ssize_t count = call();
            if (count >= 0 || errno != EAGAIN)
                return count;
            if (!wait_for(event))
                return -1;
        }
    }

    template <typename Call> ssize_t over_tls(Call call)
    {
        for (;;) {
            ERR_clear_error();
            const int count = call();
            if (count > 0)
                return count;
            const int need = SSL_get_error(session.get(), count);
            const bool must_wait = need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE;
            if (!(must_wait ? wait_for(need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT)
                            : fail(tls_problem(session.get()))))
                return -1;
        }
    }

    bool shake_hands(int (*role)(SSL *))
    {
        g_autoptr(GError) error = nullptr;
        session = tls_new_session(link.tls, &error);
        if (!session)
            return fail(error->message);
        SSL_set_fd(session.get(), getSocket());
        if (over_tls([&] { return role(session.get()); }) < 0)
            return false;
        link.encrypted = true;
        std::array<char, 256> name{};
        if (const X509 *certificate = SSL_get0_peer_certificate(session.get()))
            X509_NAME_oneline(X509_get_subject_name(certificate), name.data(), name.size());
        link.subject = name.data();
        return true;
    }
};

void Link::allow(const Allowance &allowance)
{
    granted = left = allowance;
}

DcmTransportConnection *Link::createConnection(DcmNativeSocketType socket, OFBool /*secure*/)
{
    return new Connection(*this, socket);
}
