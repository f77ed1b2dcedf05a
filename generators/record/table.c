/* A process's table of distinct uses: a file in the folder of the recorder itself, and an index in memory. */
#include "recorder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHUNK (1 << 18) /* bytes, by which the file grows; no entry crosses the end of one */
#define MOST_CHUNKS 64

struct known *slots[SLOTS];
static int file = -1, chunks, used_slots;
static char *chunk;
static size_t used = CHUNK;
static uint32_t entries;
static struct entry *overflow;

int open_table(void)
{
    Dl_info own;
    char path[PATH_MAX];
    const char *slash = dladdr(slots, &own) ? strrchr(own.dli_fname, '/') : NULL;
    if (!slash)
        return 0;
    snprintf(path, sizeof path, "%.*s/table-XXXXXX", (int)(slash - own.dli_fname), own.dli_fname);
    file = mkostemp(path, O_CLOEXEC);
    return file >= 0 && (overflow = write_entry("{\"is\":\"overflow\"}"));
}

void note_overflow(void)
{
    if (overflow)
        overflow->times++;
}

/* The space is claimed first. On a full disk, writing to the mapping would otherwise kill the application. */
static int grow(void)
{
    struct rlimit limit;
    off_t start = (off_t)chunks * CHUNK;
    getrlimit(RLIMIT_FSIZE, &limit);
    if (chunks == MOST_CHUNKS || (rlim_t)start + CHUNK > limit.rlim_cur || posix_fallocate(file, start, CHUNK))
        return 0;
    char *mapped = mmap(NULL, CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED, file, start);
    if (mapped == MAP_FAILED)
        return 0;
    chunk = mapped, used = 0, chunks++;
    return 1;
}

/* A zeroed entry with room for a text of this length. Returns NULL if there is no space. */
struct entry *add_entry(size_t room)
{
    size_t size = (sizeof(struct entry) + room + 8) & ~(size_t)7;
    if (size > CHUNK || (used + size > CHUNK && !grow())) {
        note_overflow();
        return NULL;
    }
    struct entry *entry = (struct entry *)(chunk + used);
    used += size;
    entry->size = size;
    entry->id = ++entries;
    return entry;
}

struct entry *write_entry(const char *format, ...)
{
    va_list values;
    char *text;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        return NULL;
    struct entry *entry = add_entry(length);
    if (entry)
        memcpy(entry->text, text, length);
    free(text);
    return entry;
}

void write_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *letter = (const unsigned char *)text; *letter; letter++)
        fprintf(out, *letter < ' ' || *letter == '"' || *letter == '\\' ? "\\u%04x" : "%c", *letter);
    fputc('"', out);
}

void *add_known(size_t slot, const uint64_t key[4], size_t size)
{
    struct known *added = used_slots < SLOTS / 2 ? calloc(1, size) : NULL;
    if (!added) {
        note_overflow();
        return NULL;
    }
    memcpy(added->key, key, sizeof added->key);
    used_slots++;
    return slots[slot] = added;
}

uint64_t hash_of_text(const char *text)
{
    uint64_t hash = 1;
    while (*text)
        hash = mixed(hash, *text++);
    return hash;
}
