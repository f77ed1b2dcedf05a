# Each rank has 20 tasks and a counter of those that are taken.
program: work-stealing
says: Ranks take tasks from their own counter and from those of the others. Each task is done exactly once.
rule: ATOM-ELEMENT
trials: 10
variables: {taken: INT, done: 20 INT}
steps:
  - all: lock_all
  - all:
    - repeat 24 as turn:
      - victim = (rank + turn) % ranks
      - task = fetch_and_op taken@victim SUM 1; flush victim
      - if task < 20:
        - accumulate done[task]@victim SUM 1; flush victim
  - all: unlock_all
