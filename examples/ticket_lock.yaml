# A ticket lock around a Get and a Put. Run it with: rmacheck run --cases examples/ticket_lock.yaml
program: ticket-lock
says: Each rank draws a ticket, waits for its turn, and raises a counter that only the lock protects.
rule: ATOM-ELEMENT
trials: 10
variables: {next_ticket: INT, now_serving: INT, counter: INT}
steps:
  - all: lock_all
  - all:
    - repeat 24:
      - ticket = fetch_and_op next_ticket@0 SUM 1; flush 0
      - repeat until serving >= ticket:
        - serving = fetch_and_op now_serving@0 NO_OP; flush 0
      - seen = get counter@0; flush 0
      - put counter@0 seen + 1; flush 0
      - accumulate now_serving@0 SUM 1; flush 0
  - all: unlock_all
