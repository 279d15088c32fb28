/* A user's own program: it needs libcudart on every node, and joins an allreduce. */
#include <mpi.h>
#include <stdio.h>

int cudaRuntimeGetVersion(int *version);

int main(void) {
    int rank, one = 1, ranks, version;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cudaRuntimeGetVersion(&version);
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d ranks\n", ranks);
    return MPI_Finalize();
}
