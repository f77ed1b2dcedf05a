# The matrices race this with their own calls, datatypes and modes, on 2 to 4 ranks. A signed byte holds every value.
program: queue-lock
says: A CLH lock, which needs only swaps, guards a counter. Nodes count from 1, and each is used once.
call: [fetch_and_op, get_accumulate, rget_accumulate]
variables: {counter: 1, tail: 1, released: 96}
steps:
  - all: lock_all
  - all:
    - repeat 24 as turn:
      - node = 1 + rank * 24 + turn
      - ahead = $call tail@0 REPLACE node; wait_requests by=wait; flush 0; progress
      - if ahead > 0 and ahead <= 96:
        - repeat until free != 0:
          - free = $call released[ahead - 1]@0 NO_OP; wait_requests by=wait; flush 0; progress
      - number = $call counter@0 NO_OP; wait_requests by=wait; flush 0; progress
      - $call counter@0 REPLACE number + 1; wait_requests by=wait; flush 0; progress
      - $call released[node - 1]@0 REPLACE 1; wait_requests by=wait; flush 0; progress
  - all: unlock_all
