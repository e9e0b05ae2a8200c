// What lies under an association: TCP or TLS, with a bound on how long and how much a peer may
// send. DCMTK's own connections time only single reads, and do not check a certificate's name.
#pragma once

#include "net_tls.hpp"

#include <dcmtk/dcmnet/dcmlayer.h>

#include <cstdint>

// The peer may keep us waiting for `seconds` in all. Each `bytes_per_second` bytes that pass earn
// one of them back, so a transfer at that pace or better can go on for any time.
struct Allowance {
    double seconds;
    double bytes_per_second;
    uint64_t bytes; // to be read
};

// It outlives the connection, which DCMTK may delete before an error is reported.
class Link : public DcmTransportLayer
{
  public:
    NetTls tls{}; // borrowed until the handshake is over
    bool encrypted = false;
    std::string subject; // of the peer's verified certificate
    std::string problem; // why the link broke, if it knows better than DCMTK

    // For what comes next, whatever was left of the last allowance.
    void allow(const Allowance &allowance);

    DcmTransportConnection *createConnection(DcmNativeSocketType socket, OFBool secure) override;

  private:
    class Connection;
    Allowance granted{}, left{};
};
