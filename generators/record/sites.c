/* Finds the place in the application from which a call came, past MPI's bindings for Fortran and Python. */
#include "recorder.h"

#include <limits.h>
#include <link.h>
#include <unwind.h>

#define MOST_FRAMES 4     /* of a site: its own and its callers' */
#define FURTHEST_SLOT 256 /* words from a wrapper's frame, within which the stack is sure to be mapped */

enum language { UNKNOWN, DIRECT, BINDING, PYTHON };

/* An address from which a wrapper was called. */
struct known_caller {
    struct known known; /* with the site's entry, if the application called directly */
    enum language language;
    ptrdiff_t slot; /* of a binding: where on the stack its own return address was last found */
};

struct stack {
    void *wrappers_caller;
    int reached, depth;
    void *addresses[MOST_FRAMES];
    void **top; /* the end of the frames that the application's innermost function called */
};

static enum language language_at(void *address)
{
    Dl_info file;
    if (!dladdr(address, &file) || !file.dli_fname)
        return DIRECT;
    if (strstr(file.dli_fname, "/mpi4py/"))
        return PYTHON;
    return strncmp(basename(file.dli_fname), "libmpi", 6) ? DIRECT : BINDING;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *state)
{
    struct stack *stack = state;
    void *address = (void *)_Unwind_GetIP(frame);
    stack->reached |= address == stack->wrappers_caller;
    if (!address || !stack->reached || (!stack->depth && language_at(address) == BINDING))
        return _URC_NO_REASON;
    if (!stack->depth)
        stack->top = (void **)_Unwind_GetCFA(frame);
    stack->addresses[stack->depth++] = address;
    return stack->depth < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct stack stack_from(void *address)
{
    struct stack stack = {.wrappers_caller = address};
    _Unwind_Backtrace(visit, &stack);
    if (!stack.depth)
        stack.addresses[stack.depth++] = address;
    return stack;
}

/* Each frame is a file, and an address in it that lies inside the instruction that made the call. */
static struct entry *write_frames(const struct stack *stack)
{
    char *text, path[PATH_MAX];
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (int depth = 0; depth < stack->depth; depth++) {
        Dl_info unused;
        struct link_map *file;
        if (!dladdr1(stack->addresses[depth], &unused, (void **)&file, RTLD_DL_LINKMAP))
            break;
        fputs(depth ? ",[" : "[", out);
        write_string(out, realpath(*file->l_name ? file->l_name : "/proc/self/exe", path) ? path : file->l_name);
        fprintf(out, ",%ju]", (uintmax_t)((uintptr_t)stack->addresses[depth] - file->l_addr - 1));
    }
    fclose(out);
    struct entry *entry = write_entry("{\"is\":\"site\",\"frames\":[%s]}", text);
    free(text);
    return entry;
}

/* Unwinding takes microseconds. But a binding's frame has a fixed size, so its return address is always in one slot. */
static struct entry *site_behind_binding(struct known_caller *binding, struct caller caller)
{
    struct known *site = NULL;
    if (binding->slot)
        site = known(SITE, 0, (word)caller.address, (word)caller.frame[binding->slot], 0, 0);
    if (site)
        return site->entry;
    struct stack stack = stack_from(caller.address);
    ptrdiff_t slot = stack.top ? stack.top - 1 - caller.frame : 0;
    while (slot > 0 && caller.frame[slot] != stack.addresses[0])
        slot--;
    binding->slot = slot > 0 && slot < FURTHEST_SLOT ? slot : 0;
    if (!(site = known(SITE, 0, (word)caller.address, (word)stack.addresses[0], 0, sizeof *site)))
        return NULL;
    return site->entry ? site->entry : (site->entry = write_frames(&stack));
}

/* Calls a function of the interpreter's stable interface, which we neither include nor link. */
#define PYTHON_CALL(result, name, parameters) ({ \
    static result(*function) parameters; \
    function ? function : (function = dlsym(RTLD_DEFAULT, #name)); })

static struct entry *write_python_site(void *code, int line)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    void *name = PYTHON_CALL(void *, PyObject_GetAttrString, (void *, const char *))(code, "co_filename");
    void *bytes = name ? PYTHON_CALL(void *, PyUnicode_EncodeFSDefault, (void *))(name) : NULL;
    write_string(out, bytes ? PYTHON_CALL(char *, PyBytes_AsString, (void *))(bytes) : "");
    if (!bytes)
        PYTHON_CALL(void, PyErr_Clear, (void))();
    PYTHON_CALL(void, Py_DecRef, (void *))(bytes);
    PYTHON_CALL(void, Py_DecRef, (void *))(name);
    PYTHON_CALL(void, Py_IncRef, (void *))(code); /* so that no other code gets its address */
    fclose(out);
    struct entry *entry = write_entry("{\"is\":\"site\",\"file\":%s,\"line\":%d}", text, line);
    free(text);
    return entry;
}

static struct entry *site_in_python(void)
{
    if (!PYTHON_CALL(void *, PyFrame_GetCode, (void *)) || !PYTHON_CALL(int, Py_IsInitialized, (void))())
        return NULL;
    unlock_tables(); /* the thread that has the interpreter's lock may be waiting for ours */
    int state = PYTHON_CALL(int, PyGILState_Ensure, (void))();
    void *frame = PYTHON_CALL(void *, PyEval_GetFrame, (void))();
    lock_tables();
    struct known *site = NULL;
    if (frame) {
        void *code = PYTHON_CALL(void *, PyFrame_GetCode, (void *))(frame);
        int line = PYTHON_CALL(int, PyFrame_GetLineNumber, (void *))(frame);
        site = known(SITE, 1, (word)code, line, 0, sizeof *site);
        if (site && !site->entry)
            site->entry = write_python_site(code, line);
        PYTHON_CALL(void, Py_DecRef, (void *))(code);
    }
    PYTHON_CALL(void, PyGILState_Release, (int))(state);
    return site ? site->entry : NULL;
}

uint32_t site_of(struct caller caller)
{
    struct known_caller *from = known(CALLER, 0, (word)caller.address, 0, 0, sizeof *from);
    if (!from)
        return 0;
    if (!from->language && (from->language = language_at(caller.address)) == DIRECT) {
        struct stack stack = stack_from(caller.address);
        from->known.entry = write_frames(&stack);
    }
    struct entry *site = from->known.entry;
    if (from->language != DIRECT)
        site = from->language == PYTHON ? site_in_python() : site_behind_binding(from, caller);
    return site ? site->id : 0;
}

ptrdiff_t slot_of_site(struct caller caller)
{
    struct known_caller *from = known(CALLER, 0, (word)caller.address, 0, 0, 0);
    if (from && from->language == DIRECT)
        return 0;
    return from && from->language == BINDING && from->slot ? from->slot : -1;
}
