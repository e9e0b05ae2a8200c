// What the two sides of an association share.
#pragma once

#include "orbitd/base/error.h"

#include <dcmtk/dcmnet/dcmtrans.h>
#include <dcmtk/dcmnet/dimse.h>

#include <cstdlib>
#include <exception>

struct Association {
    T_ASC_Network *network = nullptr;
    T_ASC_Association *association = nullptr;
    int timeout = 0;   // seconds
    bool open = false; // accepted, and neither released nor aborted

    Association() = default;
    Association(const Association &) = delete;
    Association &operator=(const Association &) = delete;

    ~Association()
    {
        // Closing the connection is an abort to the peer. DCMTK's own would wait for the peer.
        if (association) {
            ASC_dropAssociation(association);
            ASC_destroyAssociation(&association);
        }
        if (network)
            ASC_dropNetwork(&network);
    }

    void configure(int seconds)
    {
        timeout = seconds;
        dcmDisableGethostbyaddr.set(OFTrue);
        dcmSocketReceiveTimeout.set(seconds);
        dcmSocketSendTimeout.set(seconds);
        // DCMTK has no other switch for it.
        setenv("TCP_NODELAY", "1", 1);
    }

    bool check(const OFCondition &condition, GError **error)
    {
        if (condition.good())
            return true;
        open = false;
        return error_set(error, ERROR_NETWORK, "%s", condition.text());
    }
};

// Runs `action`, and turns an exception into an error and a null or false result.
template <typename Action> auto net_guard(GError **error, Action action) -> decltype(action())
{
    try {
        return action();
    } catch (const std::exception &exception) {
        g_clear_error(error);
        error_set(error, ERROR_NETWORK, "%s", exception.what());
        return {};
    }
}
