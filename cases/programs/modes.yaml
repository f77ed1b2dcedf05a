# Each change from one synchronisation mode to another on one window. docs/programs.md explains the form.
- program: from-fence-and-back
  says: A window goes from fence to each other mode, and back to fence each time.
  rule: SYNC-SEQUENCE
  call: [accumulate, get_accumulate]
  variables: {x: INT = 1}
  steps:
    - all: late; fence NOPRECEDE; $call x@next SUM 1; fence NOSUCCEED
    - all: post next; start next; $call x@next PROD 2; complete; wait
    - all: late; fence NOPRECEDE; $call x@next SUM 3; fence NOSUCCEED; barrier
    - all: lock next exclusive; $call x@next PROD 3; unlock next; barrier
    - all: fence NOPRECEDE; $call x@next SUM 5; fence NOSUCCEED; barrier
    - all: late; lock_all; $call x@next PROD 2; unlock_all; barrier
    - all: fence NOPRECEDE; $call x@next SUM 7; fence NOSUCCEED

- program: from-start-and-back
  says: A window goes from post and start to each kind of lock, and back each time.
  rule: SYNC-SEQUENCE
  call: [accumulate, fetch_and_op]
  variables: {x: INT = 1}
  steps:
    - all: late; post next; start next; $call x@next SUM 1; complete; wait; barrier
    - all: lock next; $call x@next PROD 2; unlock next; barrier
    - all: late; post next; start next; $call x@next SUM 3; complete; wait; barrier
    - all: lock_all; $call x@next PROD 3; unlock_all; barrier
    - all: post next; start next; $call x@next SUM 5; complete; wait

- program: from-lock-to-lock
  says: An origin goes between shared locks, exclusive locks and lock_all, with nothing in between.
  rule: SYNC-SEQUENCE
  call: [accumulate, rget_accumulate]
  variables: {x: INT = 1}
  steps:
    - 1: lock 0; $call x@0 SUM 1; unlock 0; lock 0 exclusive; $call x@0 PROD 2; unlock 0
    - 1: lock_all; $call x@0 SUM 3; unlock_all; lock 0; $call x@0 PROD 3; unlock 0
    - 1: lock_all; $call x@0 SUM 5; unlock_all; lock 0 exclusive; $call x@0 PROD 2; unlock 0
    - 1: lock 0; $call x@0 SUM 7; unlock 0
