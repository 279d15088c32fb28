/* The MPI test job. It needs only MPI 2 and no CUDA header, and reports in lines of words. */
#include <mpi.h>

enum { NAME_SIZE = 256 };

struct job {
    int rank, size;
    int local_rank, local_size, most_local_ranks;
    char host[NAME_SIZE];
    char (*hosts)[NAME_SIZE]; /* by rank */
};

/* job.c */
void say(const char *format, ...);
void meet(const struct job *job);

/* gpu.c. A GPU that a real job holds is listed, but gets no context. */
int list_gpus(const struct job *job);
void test_gpu(const struct job *job, int gpu, int is_busy);
void time_copies(const struct job *job, int gpu);

/* links.c */
void time_link(const struct job *job, int from, int to);
void time_all_links(const struct job *job);

/* knock.c */
int knock(const char *address, int port, int own_port);
