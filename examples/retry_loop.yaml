# An update that MPI has no operator for, made atomic by Compare_and_swap.
program: retry-loop
says: Each rank takes a shared random number generator one step on, and tries again if another rank came first.
rule: ATOM-ELEMENT
trials: 10
variables: {state: INT64_T = 1}
steps:
  - all: lock_all
  - all:
    - repeat 24:
      - seen = compare_and_swap state@0 0 compare=0; flush 0  # the state is never 0, so this only reads
      - repeat until seen == old:
        - old = seen
        - seen = compare_and_swap state@0 old * 16807 % 2147483647 compare=old; flush 0
  - all: unlock_all
