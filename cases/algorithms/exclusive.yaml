# The matrices race this with their own calls, datatypes and modes, on 2 to 4 ranks. A signed byte holds every value.
program: exclusive
says: Each rank reads and replaces a counter under an exclusive lock.
call: [fetch_and_op, get_accumulate, rget_accumulate]
variables: {counter: 1}
steps:
  - all:
    - repeat 24:
      - lock 0 exclusive
      - number = $call counter@0 NO_OP; wait_requests by=wait; flush 0; progress
      - $call counter@0 REPLACE number + 1; wait_requests by=wait; flush 0; progress
      - unlock 0
