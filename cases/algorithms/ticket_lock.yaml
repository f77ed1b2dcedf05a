# The matrices race this with their own calls, datatypes and modes, on 2 to 4 ranks. A signed byte holds every value.
program: ticket-lock
says: Each rank draws a ticket, waits until it is served, and then reads and replaces a counter.
call: [fetch_and_op, get_accumulate, rget_accumulate]
variables: {counter: 1, next_ticket: 1, now_serving: 1}
steps:
  - all: lock_all
  - all:
    - repeat 24:
      - ticket = $call next_ticket@0 SUM 1; wait_requests by=wait; flush 0; progress
      - repeat until serving >= ticket:
        - serving = $call now_serving@0 NO_OP; wait_requests by=wait; flush 0; progress
      - number = $call counter@0 NO_OP; wait_requests by=wait; flush 0; progress
      - $call counter@0 REPLACE number + 1; wait_requests by=wait; flush 0; progress
      - $call now_serving@0 SUM 1; wait_requests by=wait; flush 0; progress
  - all: unlock_all
