/* Linked into a reproducer that rmacheck itself runs, with --wrap. Each rank tells which library it has,
 * and what to clean up if it dies. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int __real_MPI_Init(int *, char ***);
int __real_MPI_Init_thread(int *, char ***, int, int *);

static int announce(time_t started, int status) {
    char host[256] = "", line[4096], version[MPI_MAX_LIBRARY_VERSION_STRING], *file;
    int length;
    FILE *maps = fopen("/proc/self/maps", "r");
    gethostname(host, sizeof host - 1);
    fprintf(stderr, "rmacheck-rank: %s %ld %ld \n", host, (long)getpid(), (long)started);
    while (maps && fgets(line, sizeof line, maps))
        if ((file = strstr(line, " /dev/shm/")) && !strstr(line, "(deleted)"))
            fprintf(stderr, "rmacheck-rank: %s %ld %ld%s", host, (long)getpid(), (long)started, file);
    if (maps)
        fclose(maps);
    PMPI_Get_library_version(version, &length);
    printf("library: %.*s\n", (int)strcspn(version, "\n"), version);
    fflush(stdout);
    PMPI_Barrier(MPI_COMM_WORLD);
    return status;
}

int __wrap_MPI_Init(int *argc, char ***argv) {
    time_t started = time(NULL);
    return announce(started, __real_MPI_Init(argc, argv));
}

int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    time_t started = time(NULL);
    return announce(started, __real_MPI_Init_thread(argc, argv, required, provided));
}
