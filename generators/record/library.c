/* Finds the application's MPI library, and starts recording if it has the ABI that we were compiled for. */
#include "recorder.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

int recording;
uint64_t frees;
static void *library;
static int threaded, locked;

/* mpi4py loads the library with RTLD_LOCAL. It is then found only through the file that calls it. */
static void *seen_from(void *caller, const char *name)
{
    Dl_info file;
    void *found = dlsym(RTLD_NEXT, name), *handle;
    if (!found && dladdr(caller, &file) && (handle = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
        found = dlsym(handle, name);
    return found;
}

static void find_library(void *caller)
{
    Dl_info file;
    void *function = library ? NULL : seen_from(caller, "PMPI_Get_version");
    if (function && dladdr(function, &file))
        library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* An executable has its own copy of each variable of a library that it names, and that copy is the one in use. */
void *library_symbol(const char *name)
{
    void *variable = strncmp(name, "PMPI_", 5) ? dlsym(RTLD_DEFAULT, name) : NULL;
    return variable ? variable : library ? dlsym(library, name) : NULL;
}

/* What the application would have called without us: a preload of the user's own, or else the library. */
void *next_function(const char *name, void *caller)
{
    find_library(caller);
    void *found = dlsym(RTLD_NEXT, name);
    if (!found && library)
        found = dlsym(library, name);
    if (found)
        return found;
    /* mpi4py takes the large-count forms whenever something defines them, as we do. They have the same arguments. */
    size_t length = strlen(name);
    if (!strcmp(name + length - 2, "_c"))
        return next_function(strndupa(name, length - 2), caller);
    /* Without MPI's profiling interface, as in a serial stand-in for MPI, only its caller knows where it is. */
    Dl_info own, other;
    found = seen_from(caller, name);
    if (found && dladdr(found, &other) && dladdr(&recording, &own) && other.dli_fbase != own.dli_fbase)
        return found;
    fprintf(stderr, "rmacheck record: no library of this process has %s.\n", name);
    abort();
}

static int has_our_abi(void)
{
    int (*abi_version)(int *, int *) = library_symbol("PMPI_Abi_get_version");
    int major = 0, minor;
    if (abi_version)
        abi_version(&major, &minor);
#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0
    return major > 0;
#elif defined(OPEN_MPI)
    return major <= 0 && library_symbol("ompi_mpi_comm_world");
#else
    return major <= 0 && !library_symbol("ompi_mpi_comm_world");
#endif
}

static void describe_process(void)
{
    static char version[1 << 14]; /* more than any ABI's MPI_MAX_LIBRARY_VERSION_STRING */
    int length, has_world = 0, rank = -1, ranks = 0, level = MPI_THREAD_MULTIPLE, ours = has_our_abi();
    char *text;
    size_t size;
    struct timespec now;
    if (REAL(Get_library_version))
        REAL(Get_library_version)(version, &length);
    if (ours)
        REAL(Initialized)(&has_world);
    if (has_world) {
        REAL(Comm_rank)(MPI_COMM_WORLD, &rank);
        REAL(Comm_size)(MPI_COMM_WORLD, &ranks);
        REAL(Query_thread)(&level);
    }
    threaded = level == MPI_THREAD_MULTIPLE;
    clock_gettime(CLOCK_REALTIME, &now);
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    write_string(out, version);
    fclose(out);
    recording = write_entry("{\"is\":\"process\",\"ours\":%d,\"rank\":%d,\"ranks\":%d,\"threaded\":%d,"
                            "\"started\":%lld.%09ld,\"library\":%s}",
                            ours, rank, ranks, threaded, (long long)now.tv_sec, now.tv_nsec, text) && ours;
    free(text);
}

/* Called after MPI_Init, and before making a window, since an application that uses sessions never calls MPI_Init. */
void start_recording(void *caller)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    static int started;
    pthread_mutex_lock(&starting);
    find_library(caller);
    if (!started++ && library && open_table())
        describe_process();
    pthread_mutex_unlock(&starting);
}

static __attribute__((noinline)) void wait_for_tables(void)
{
    while (__atomic_exchange_n(&locked, 1, __ATOMIC_ACQUIRE))
        sched_yield();
}

/* The lock is never held during a call that the application made, so nobody waits for long. */
void lock_tables(void)
{
    if (__builtin_expect(threaded, 0))
        wait_for_tables();
}

void unlock_tables(void)
{
    __atomic_store_n(&locked, 0, __ATOMIC_RELEASE);
}
