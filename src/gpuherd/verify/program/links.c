/* Latency and bandwidth between the first ranks of two nodes. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"

enum { DATA = 10, LAST };
enum { PINGS = 10, REPEATS = 3, FIRST_BYTES = 64 << 10, MOST_BYTES = 4 << 20 };
static const double LONG_ENOUGH_SECONDS = 0.05;

static char buffer[MOST_BYTES];

static int finish(MPI_Request *request) {
    MPI_Status status;
    for (int done; MPI_Test(request, &done, &status), !done;) sched_yield();
    return status.MPI_TAG;
}

static void send_to(int peer, int bytes, int tag) {
    MPI_Request request;
    MPI_Isend(buffer, bytes, MPI_BYTE, peer, tag, MPI_COMM_WORLD, &request);
    finish(&request);
}

static int receive_from(int peer, int tag) {
    MPI_Request request;
    MPI_Irecv(buffer, MOST_BYTES, MPI_BYTE, peer, tag, MPI_COMM_WORLD, &request);
    return finish(&request);
}

/* The shortest time until the peer has confirmed a message of this size. */
static double round_trip(int peer, int bytes, int repeats) {
    double best = 1e9;
    while (repeats--) {
        double start = MPI_Wtime();
        send_to(peer, bytes, DATA);
        receive_from(peer, DATA);
        double seconds = MPI_Wtime() - start;
        if (seconds > 0 && seconds < best) best = seconds;
    }
    return best;
}

void time_link(const struct job *job, int from, int to) {
    if (job->rank == to)
        while (receive_from(from, MPI_ANY_TAG) == DATA) send_to(from, 0, DATA);
    if (job->rank != from) return;
    double ping = round_trip(to, 0, PINGS);
    /* A slow link gets a smaller message, so that every pair takes about as long. */
    int bytes = FIRST_BYTES;
    while (bytes < MOST_BYTES && round_trip(to, bytes, 1) < LONG_ENOUGH_SECONDS) bytes *= 4;
    say("link %d %d %.7f %.0f", from, to, ping / 2, bytes / round_trip(to, bytes, REPEATS));
    send_to(to, 0, LAST);
}

/* In round r, nodes i and j meet if i + j = r modulo their number: each pair once, none in two. */
void time_all_links(const struct job *job) {
    int *first_ranks = calloc(job->size, sizeof *first_ranks), nodes = 0, own = -1;
    for (int rank = 0; rank < job->size; rank++) {
        int node = 0;
        while (node < nodes && strcmp(job->hosts[first_ranks[node]], job->hosts[rank])) node++;
        if (node < nodes) continue;
        if (rank == job->rank) own = nodes;
        first_ranks[nodes++] = rank;
    }
    for (int round = 0; round < nodes; round++, meet(job)) {
        int other = (round - own + nodes) % nodes;
        if (own < 0 || other == own) continue;
        int low = first_ranks[own < other ? own : other], high = first_ranks[own < other ? other : own];
        time_link(job, low, high);
        time_link(job, high, low);
    }
    free(first_ranks);
}
