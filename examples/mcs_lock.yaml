# An MCS lock. It swaps and compares on `tail`, and the standard leaves open whether the two are atomic together.
program: mcs-lock
says: Each rank queues behind the last, waits on a flag of its own, and raises a counter that only the lock protects.
rule: ATOM-ELEMENT
trials: 10
variables: {tail: INT = -1, behind: INT = -1, blocked: INT, counter: INT}
steps:
  - all: lock_all
  - all:
    - repeat 24:
      - accumulate behind@self REPLACE -1; accumulate blocked@self REPLACE 1; flush self
      - ahead = fetch_and_op tail@0 REPLACE rank; flush 0
      - if ahead != -1:
        - accumulate behind@ahead REPLACE rank; flush ahead
        - poll blocked@self until=0
      - seen = get counter@0; flush 0
      - put counter@0 seen + 1; flush 0
      - last = compare_and_swap tail@0 -1 compare=rank; flush 0
      - if last != rank:
        - repeat until heir != -1:
          - heir = fetch_and_op behind@self NO_OP; flush self
        - accumulate blocked@heir REPLACE 0; flush heir
  - all: unlock_all
