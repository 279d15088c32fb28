/* Whether plain TCP passes between this node and the one that logged in, in each direction. */
#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "job.h"

enum { WAIT_SECONDS = 4 };

int knock(const char *address, int port, int own_port) {
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(own_port)};
    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct timeval limit = {WAIT_SECONDS, 0};
    struct pollfd listener = {socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0};
    int caller = socket(AF_INET, SOCK_STREAM, 0);
    int is_listening = !bind(listener.fd, (struct sockaddr *)&own, sizeof own) && !listen(listener.fd, 8);

    inet_pton(AF_INET, address, &peer.sin_addr);
    setsockopt(caller, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (connect(caller, (struct sockaddr *)&peer, sizeof peer))
        say("back closed port %d: %s", port, strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
    else
        say("back open");
    if (is_listening && !poll(&listener, 1, WAIT_SECONDS * 1000))
        say("there closed port %d: nothing arrived in %d s", own_port, WAIT_SECONDS);
    return 0;
}
