# The rules, in paraphrase. A key outlives renumbering; `in` names topics of sections.yaml.
# `interpretation` marks a reading that the text does not spell out; `untested` says why no case cites a rule.
library:  # a library can fail on these
  ACC-PREDEFINED-OP:
    in: [accumulate, reductions]
    says: With any predefined reduction operator on a type it admits, a target element ends as op(its old value, the origin element).
  ACC-REPLACE:
    in: [accumulate]
    says: With MPI_REPLACE, a target element ends as the origin element.
  ACC-DERIVED:
    in: [accumulate]
    says: Origin, target and result may each have their own derived datatype over one predefined type, and the operator applies element by element.
  ACC-DERIVED-PAIR:
    in: [accumulate, minloc]
    says: A derived datatype may be built over a predefined pair type.
    interpretation: The text wants all basic components to be one predefined type. That holds if the pair counts as the component, as it does in MPICH's own tests.
  ACC-ADDRESS:
    in: [put, win-create]
    says: A call lands at the window's base plus target_disp times the displacement unit of the target, whatever size and unit other ranks gave.
  ACC-FOOTPRINT:
    in: [put, general-datatypes]
    says: Only bytes in the type map of the target or result change. Gaps, neighbours and the origin buffer keep their contents.
    interpretation: Follows from the rule that data moves as in a send and a receive.
  ACC-SELF:
    in: [communication]
    says: Origin and target may be the same process.
  ACC-PROC-NULL:
    in: [communication]
    says: A call whose target is MPI_PROC_NULL succeeds and has no effect.
  ACC-COUNT-ZERO:
    in: [message-data, put]
    says: A call with a count of zero succeeds and changes nothing.
    interpretation: Follows from the general rule that a count may be zero.
  ACC-FREE-TYPE:
    in: [clarifications]
    says: Freeing a datatype does not disturb a pending call that uses it.
  ACC-LARGE-COUNT:
    in: [large-count]
    says: Since MPI-4.0, the calls that take counts also have _c forms with MPI_Count arguments.
  PUT-DATA:
    in: [put]
    says: Put leaves the origin's data in the target buffer, as if the origin had sent it and the target had received it.
  GET-DATA:
    in: [get]
    says: Get copies the target buffer's data into the local buffer, and leaves the target as it was.
  PUT-GET-SIGNATURE:
    in: [put, get]
    says: In Put and Get, the local buffer and the target may each have any datatype, as long as their type signatures match.
  GACC-FETCH:
    in: [get-accumulate]
    says: Get_accumulate returns what each target element held just before its update.
  GACC-NO-OP:
    in: [get-accumulate]
    says: MPI_NO_OP reads the target without changing it, and the origin's address, count and datatype are then ignored.
  FOP-FETCH:
    in: [fetch-and-op]
    says: Fetch_and_op returns the old value of the one element that it updates.
  CAS-SWAP:
    in: [compare-and-swap]
    says: Compare_and_swap stores the origin value only if the target equals the compare value, always returns the old value, and does both in one step.
  LOC-TIE:
    in: [minloc]
    says: MINLOC and MAXLOC carry the index along with the winning value, and both pick the lower index when the values are equal.
  ATOM-ELEMENT:
    in: [atomicity]
    says: For each element, concurrent accumulates with one operator and type leave a result that some serial order of them would leave.
  ORD-DEFAULT:
    in: [ordering]
    says: Unless the window relaxes it, one origin's accumulates on the same target locations apply in the order they were issued.
  ORD-SUBSET:
    in: [ordering]
    says: The orderings that accumulate_ordering lists remain guaranteed.
  ORD-SELF:
    in: [ordering]
    says: Issue order also holds when a process targets itself.
    interpretation: MPI-3.1 speaks of a different process. The Forum treated that as an erratum, and 4.1 and 5.0 have the corrected wording.
  REQ-LOCAL:
    in: [requests]
    says: Once its request completes, a call's origin buffer may be reused and its result buffer holds the fetched data.
  REQ-MIX:
    in: [requests, generalized-requests]
    says: One completion call may take RMA, point-to-point and generalized requests together, and runs a generalized request's query and then its free callback.
  REQ-FLUSH:
    in: [requests]
    says: A flush completes request-based calls as well, though their requests still have to be waited on.
  SYNC-FENCE:
    in: [fence]
    says: When a process leaves a fence, the earlier calls that it made or that targeted it are complete there.
  SYNC-PSCW:
    in: [pscw]
    says: Calls reach a window only after Win_post. They are complete at the origin after Win_complete, and at the target after Win_wait or a successful Win_test.
  SYNC-UNLOCK:
    in: [lock]
    says: After an unlock, the epoch's calls are complete at origin and target.
  SYNC-EXCLUSIVE:
    in: [lock]
    says: While an exclusive lock protects accesses to a window, no other lock-protected access to it takes place.
  SYNC-FLUSH:
    in: [flush]
    says: A flush completes earlier calls at origin and target; a local flush completes them at the origin.
  MEM-PUBLISH:
    in: [semantics]
    says: RMA calls see the owner's stores once the owner has posted, fenced, unlocked or called Win_sync.
  MEM-OBSERVE:
    in: [semantics]
    says: The owner's loads see completed updates once the owner has waited, fenced, locked or called Win_sync.
  WIN-FLAVORS:
    in: [win-create, win-allocate, win-shared, win-dynamic]
    says: Each of the four kinds of window can be made, with any size down to zero, and takes RMA calls.
  WIN-DYNAMIC:
    in: [win-dynamic]
    says: In a dynamic window, the displacement is the address of attached memory at the target.
  WIN-FREE:
    in: [win-free]
    says: Win_free returns only once the other processes' passive-target accesses to the caller's window have ended.
  WIN-MODEL:
    in: [win-attributes]
    says: A window's MPI_WIN_MODEL attribute is either MPI_WIN_UNIFIED or MPI_WIN_SEPARATE.
  WIN-ATTRIBUTES:
    in: [win-attributes]
    says: A window's predefined attributes give the base, size and displacement unit that it was made with, and the call that made it.
  WIN-QUERY:
    in: [win-shared]
    says: Win_shared_query gives a rank's size, its displacement unit and an address through which loads and stores reach its memory. Since MPI-4.1 it also takes created and allocated windows, for which a size of 0 says that there is no such address.
  WIN-INFO:
    in: [win-info]
    says: Win_get_info gives the hints that are in use. Once it confirms a change by Win_set_info, the window behaves as the new hint says.
  WIN-ALIGN:
    in: [win-allocate, alloc-mem]
    says: Since MPI-4.0, memory from Win_allocate or Alloc_mem suits the alignment of every predefined type.
  FORTRAN-SECTION:
    in: [array-sections]
    says: Where MPI_SUBARRAYS_SUPPORTED is true, a call treats an array section as if its elements lay side by side in one buffer, to which the count and the datatype apply.
  PROG-COMPLETE:
    in: [progress]
    says: A call that is free to proceed does finish while its target sits in an MPI call or, since MPI-4.1, keeps calling a test procedure.
  SYNC-SEQUENCE:
    in: [synchronization, semantics]
    says: One window may be used in each synchronisation mode in turn, and an epoch may hold no call at all.
  SYNC-WINDOWS:
    in: [synchronization]
    says: Epochs on different windows are independent of each other, whatever their modes and communicators.
  ERR-HANDLER:
    in: [error-handlers]
    says: An error in an RMA call invokes the window's handler, which is MPI_ERRORS_ARE_FATAL at first.
    untested: Only an invalid program reaches the handler, and mpi4py replaces it as each window is made.
  ERR-SUCCESS:
    in: [error-codes]
    says: Since MPI-4.0, a call returns MPI_SUCCESS if, and only if, it did its specified work.
  PROF-PMPI:
    in: [profiling]
    says: Every call has a second entry point whose name starts with PMPI_.

program:  # a test that broke one of these would prove nothing
  USE-OP:
    in: [accumulate]
    says: The operator is predefined, and MPI_NO_OP goes only to calls that fetch.
  USE-OP-TYPE:
    in: [reductions, characters, minloc, compare-and-swap]
    says: Each operator, and Compare_and_swap, takes only the groups of types listed for it.
  USE-ONE-TYPE:
    in: [accumulate]
    says: All datatypes of a call are built from the same predefined type.
  USE-NO-OVERLAP:
    in: [accumulate]
    says: No location occurs twice in a target or result datatype.
  USE-FIT:
    in: [put, accumulate]
    says: The target buffer is inside the window, the origin's data fits it, and its data fits the result buffer.
  USE-DISJOINT:
    in: [accumulate]
    says: The result buffer shares no byte with the origin or compare buffer.
  USE-BUFFERS:
    in: [communication]
    says: A call's buffers are left alone until it has completed at the origin.
  USE-SAME-TYPE:
    in: [semantics, atomicity]
    says: Calls that meet on a location agree in predefined type and target displacement.
  USE-SAME-OP:
    in: [win-create]
    says: Calls that meet on a location share one operator, apart from MPI_NO_OP, which same_op rules out too.
  USE-NO-CONFLICT:
    in: [communication, semantics]
    says: While a call is pending on a location, nothing else reads or writes there, except that reads may meet reads and accumulates may meet accumulates.
  USE-SEPARATE:
    in: [semantics]
    says: Stores are published before remote access begins, and updates are observed before they are loaded.
  USE-EPOCH:
    in: [synchronization]
    says: RMA calls are made inside an access epoch, and a process has one such epoch per target at a time.
  USE-NO-MIX:
    in: [lock]
    says: A window is not locked while it is exposed.
  USE-PASSIVE-ONLY:
    in: [requests, flush]
    says: Request-based calls, flushes and Win_sync need a passive-target epoch.
  USE-LOCK-MEMORY:
    in: [lock]
    says: A library may refuse locks on memory that MPI did not allocate or attach, and before MPI-4.0 on shared windows.
  USE-ASSERT:
    in: [assertions, win-create]
    says: Assertions and info keys state only what is true.
  USE-ATTACH:
    in: [win-dynamic]
    says: Attached regions are disjoint, and each call stays inside one of them.
  USE-SHARED:
    in: [win-shared]
    says: A shared window spans only processes that can share memory. What their loads see of each other's stores is defined only if they synchronise.
  USE-PSCW-ORDER:
    in: [pscw, progress]
    says: A process in both roles orders post, start, complete and wait so that they cannot deadlock. That very order is always safe.
  USE-GROUP:
    in: [communication, pscw]
    says: A call on a window is made by, and names only, processes of the window's group.
  USE-MATCH:
    in: [fence, pscw, progress]
    says: Each collective call, start, post and message meets its counterpart, even if every call that may block does.
  USE-PROGRESS:
    in: [lock, progress]
    says: No process waits for something that another can supply only after it, or that may never come.
  USE-REQUEST:
    in: [requests]
    says: Each request is waited on or tested until it completes.
  USE-THREADS:
    in: [synchronization]
    says: Threads share their process's epochs, so rmacheck lets them only issue calls, flush and wait.
  USE-FREE:
    in: [win-free]
    says: Every epoch is closed before its window is freed.

open:  # never a failure
  QOI-ERRORS:
    in: [errors]
    says: A library is encouraged, but not obliged, to detect an invalid call.
  QOI-BOUNDS:
    in: [put]
    says: Implementers are advised, but not obliged, to check window bounds.
  QOI-RESOURCE:
    in: [errors]
    says: A valid call, such as Win_attach, may fail for lack of resources.
  OPEN-OVERFLOW:
    in: [reductions]
    says: The result of an integer reduction that overflows is unspecified, for unsigned types too.
  OPEN-FLOAT:
    in: [reductions]
    says: Reductions say nothing about NaN, infinity, the sign of zero, subnormal numbers or rounding.
  OPEN-ROUNDING:
    in: [atomicity]
    says: Concurrent floating-point updates may round differently from run to run.
    untested: Any order is allowed, so no outcome would surprise. Races use operands that are exact in every order.
  OPEN-TRUE:
    in: [reductions]
    says: The value that a logical operator writes for true is unspecified.
  OPEN-PADDING:
    in: [minloc]
    says: Whether padding inside a pair or a long double survives an accumulate is unspecified.
  OPEN-ALIGN:
    in: [put, type-matching]
    says: Implementers disagree on whether a target element may be misaligned.
  OPEN-CAS-MIX:
    in: [win-create, compare-and-swap]
    says: It is unsettled whether Compare_and_swap is atomic against calls that have an operator.
  OPEN-CALL-MIX:
    in: [atomicity]
    says: Different calls with one operator are atomic against each other.
    interpretation: The plain text and an example say so, but MPI Forum issue 114 raises the question.
  OPEN-SHIFTED:
    in: [atomicity]
    says: Overlapping calls with different target displacements may not be atomic, even on whole elements.
  OPEN-ORDER-RMW:
    in: [ordering]
    says: The text does not say which of the four orderings apply to a call that both reads and writes.
  OPEN-ORDER-OPS:
    in: [ordering, win-create]
    says: Unflushed calls with different operators may count as concurrent, and so fall outside the ordering rule.
  OPEN-LOCAL-FETCH:
    in: [flush]
    says: It is unsettled whether a fetch that has completed locally has also updated the target.
    untested: The target could only look by loading a location with a call pending, which is undefined.
  OPEN-REPLACE-CHAR:
    in: [characters]
    says: It is unclear whether the ban on character types in reductions covers MPI_REPLACE and MPI_NO_OP.
  OPEN-FOP-NULL:
    in: [fetch-and-op]
    says: Only Get_accumulate is said to ignore its origin under MPI_NO_OP; Fetch_and_op may need a real buffer.
  OPEN-SHORT-ORIGIN:
    in: [put, accumulate]
    says: An origin with fewer elements than the target buffer is not clearly allowed for accumulates.
  OPEN-PAIR-VIEW:
    in: [minloc, accumulate]
    says: Matching a pair type against its two components is not addressed.
  OPEN-PAIR-FETCH:
    in: [get-accumulate]
    says: Get_accumulate fetches atomically per basic element, which may be less than a whole pair.
  OPEN-POLL:
    in: [progress]
    says: Before MPI-4.1, nothing says that a process which only calls test procedures serves the calls of others.
  OPEN-FAIRNESS:
    in: [lock]
    says: Nothing says in which order locks are granted, so a process that locks again and again may keep another waiting.
    untested: Only a user's program can rest on it, by spinning in a loop that takes a contended lock.
  OPEN-SHARED-ORDER:
    in: [win-shared]
    says: Loads and stores in another rank's memory agree by way of the window's synchronisation calls, and otherwise as the processor has it. It is unsettled whether one fence is enough, since a fence need not wait for the other ranks.
    untested: Only a user's program can rest on it.
  OPEN-CPU-ATOMICS:
    in: [semantics]
    says: Processor atomics on window memory need not be atomic against accumulates.
    untested: The ranks run Python, which has no processor atomics to race with.
