/* Which faults are on, and whether a call triggers one. */
#include "injector.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const struct fault **faults_on;
static size_t faults_on_count;
static atomic_long calls_made;

static const struct fault *fault_named(const char *name)
{
    for (size_t i = 0; i < fault_count; i++)
        if (strcmp(all_faults[i].name, name) == 0)
            return &all_faults[i];
    for (size_t i = 0; i < gate_fault_count; i++)
        if (strcmp(gate_faults[i].name, name) == 0)
            return &gate_faults[i];
    for (size_t i = 0; i < sequence_fault_count; i++)
        if (strcmp(sequence_faults[i].name, name) == 0)
            return &sequence_faults[i];
    for (size_t i = 0; i < oracle_fault_count; i++)
        if (strcmp(oracle_faults[i].name, name) == 0)
            return &oracle_faults[i];
    give_up("unknown fault '%s' in RMACHECK_FAULT; the YAML files list the names", name);
}

static void read_environment(void)
{
    const char *setting = getenv("RMACHECK_FAULT");
    if (!setting)
        return;
    char *names = duplicate(setting, strlen(setting) + 1), *rest;
    faults_on = allocate_zeroed(strlen(setting), sizeof *faults_on);
    for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        faults_on[faults_on_count++] = fault_named(name);
    free(names);
}

/* Not a constructor: launchers and shells load the library too, and must not be stopped. */
bool any_fault_on(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return faults_on_count > 0;
}

static bool admits(unsigned wanted, unsigned actual)
{
    return !wanted || (wanted & actual);
}

static bool call_matches(const struct trigger *when, const struct call *call)
{
    return ((when->calls ? when->calls : WITH_OP) & call->kind) &&
           (!when->entry || when->entry == call->entry) && (!when->op || when->op == call->op) &&
           (!when->updates_only || call->op != MPI_NO_OP) &&
           (!when->null_origin || call->origin.count == 0);
}

static bool window_matches(const struct trigger *when, const struct window *window)
{
    return admits(when->windows, window->kind) && admits(when->epochs, window->epoch) &&
           (!when->ordering_subset || window->ordering_is_subset);
}

static bool target_matches(const struct trigger *when, int rank, const struct window *window)
{
    switch (when->target) {
    case NULL_RANK: return rank == MPI_PROC_NULL;
    case OWN_RANK: return rank == window->rank;
    case OTHER_RANK: return rank >= 0 && rank != window->rank;
    default: return rank >= 0 && rank < window->ranks;
    }
}

static bool type_matches(const struct trigger *when, MPI_Datatype type)
{
    for (size_t i = 0; i < LENGTH(when->types); i++)
        if (when->types[i] == type)
            return true;
    return !when->types[0];
}

static bool layout_matches(unsigned wanted, struct argument argument)
{
    return !wanted || (data_bytes(argument.count, argument.type) > 0 &&
                       (wanted & dissect(argument.type).constructors));
}

static bool data_matches(const struct trigger *when, const struct call *call)
{
    if (when->target == NULL_RANK)
        return true;
    MPI_Count bytes = data_bytes(call->target.count, call->target.type);
    if (when->empty || bytes == 0)
        return when->empty && bytes == 0;

    struct anatomy target = dissect(call->target.type);
    if (!type_matches(when, target.element_type) ||
        !admits(when->target_layout, target.constructors))
        return false;
    MPI_Count elements = bytes / data_bytes(1, target.element_type);
    return elements >= when->elements.least &&
           (when->elements.most == UNBOUNDED || elements <= when->elements.most) &&
           layout_matches(when->origin_layout, call->origin) &&
           layout_matches(when->result_layout, call->result);
}

const struct fault *triggered_fault(const struct call *call, const struct window *window)
{
    long earlier_calls = call->kind & ATOMIC ? calls_made++ : calls_made;
    for (size_t i = 0; i < faults_on_count; i++) {
        const struct trigger *when = &faults_on[i]->when;
        if (faults_on[i]->stage != ACCUMULATE_CALL || earlier_calls < when->after_calls)
            continue;
        /* Decoding datatypes costs most, so it comes last. */
        if (!faults_on[i]->shares_exclusive_locks && call_matches(when, call) &&
            window_matches(when, window) && target_matches(when, call->rank, window) &&
            (!when->after || when->after(&window->history, call)) && data_matches(when, call))
            return faults_on[i];
    }
    return NULL;
}

int pass_stage(enum stage stage)
{
    for (size_t i = 0; any_fault_on() && i < faults_on_count; i++)
        if (faults_on[i]->stage == stage && calls_made >= faults_on[i]->when.after_calls)
            return faults_on[i]->instead(NULL);
    return MPI_SUCCESS;
}

bool has_fault_at(enum stage stage)
{
    for (size_t i = 0; any_fault_on() && i < faults_on_count; i++)
        if (faults_on[i]->stage == stage)
            return true;
    return false;
}

bool exclusive_locks_are_shared(const struct window *window)
{
    for (size_t i = 0; i < faults_on_count; i++)
        if (faults_on[i]->shares_exclusive_locks && window_matches(&faults_on[i]->when, window))
            return true;
    return false;
}
