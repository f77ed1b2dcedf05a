/* Fatal errors, and allocation that cannot fail. */
#include "injector.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void give_up(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "rmacheck injector: %s\n", message);
    _Exit(EXIT_FAILURE);
}

void *allocate_zeroed(size_t count, size_t size)
{
    void *bytes = calloc(count ? count : 1, size ? size : 1);
    if (!bytes)
        give_up("out of memory");
    return bytes;
}

void *duplicate(const void *bytes, size_t size)
{
    return memcpy(allocate_zeroed(1, size), bytes, size);
}
