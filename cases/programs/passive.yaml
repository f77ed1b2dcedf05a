# Locks, flushes and requests. docs/programs.md explains the form.
- program: several-locks
  says: One origin holds locks on two targets at once, and gives them up one by one.
  rule: SYNC-UNLOCK
  call: [accumulate, rget_accumulate]
  datatype: [INT, DOUBLE]
  variables: {x: 2 = 10 20}
  steps:
    - 0: lock 1 exclusive; lock 2; $call x@1 SUM 1 2; $call x@2 SUM 3 4; unlock 1; send 1
    - 0: $call x@2 SUM 5 6; unlock 2; send 2
    - 1 2: receive 0; lock self; load x; unlock self

- program: flush-one-of-several
  says: Under lock_all, each flush completes the calls to its own target, and flush_all those to all.
  rule: SYNC-FLUSH
  datatype: [INT, DOUBLE]
  variables: {x: = 10}
  steps:
    - all: lock_all
    - 1: accumulate x@0 SUM 1; accumulate x@2 SUM 2; flush 0; send 0; flush 2; send 2
    - 0 2: receive 1; sync; load x
    - all: barrier
    - 1: accumulate x@0 SUM 4; accumulate x@2 SUM 8; flush_all; send 0; send 2
    - 0 2: receive 1; sync; load x
    - all: unlock_all

- program: contended-lock
  says: Three ranks ask for an exclusive lock on one target, in any order.
  rule: SYNC-UNLOCK
  ranks: 3
  variables: {x: 2 INT = 10 20}
  steps:
    - all: late; lock 2 exclusive; accumulate x@2 SUM 1 2; unlock 2

- program: lock-handed-on
  says: A second origin asks for a lock while the first holds it, and sees all that the first did.
  rule: SYNC-EXCLUSIVE
  variables: {x: INT = 10}
  steps:
    - 0: lock 2 exclusive; accumulate x@2 SUM 1; flush 2; send 1; pause; accumulate x@2 SUM 2; unlock 2
    - 1: receive 0; lock 2 exclusive; get_accumulate x@2 SUM 4; unlock 2

- program: lock-assertions
  says: Locks are taken with NOCHECK after plain ones, once nobody else can want them.
  rule: SYNC-UNLOCK
  variables: {x: INT = 10}
  steps:
    - 0: lock 1; accumulate x@1 SUM 1; unlock 1; lock 1 exclusive NOCHECK; fetch_and_op x@1 SUM 2; unlock 1
    - all: barrier
    - 1: lock_all NOCHECK; accumulate x@0 SUM 4; unlock_all

- program: empty-locks
  says: Locks and flushes with no call to complete come before and after one with a call.
  rule: SYNC-SEQUENCE
  variables: {x: INT = 10}
  steps:
    - 0: lock 1 exclusive; unlock 1; lock_all; flush_all; flush_local_all; unlock_all; lock 1; flush 1; unlock 1
    - 0: lock 1; flush_local 1; accumulate x@1 SUM 1; flush 1; flush 1; unlock 1; lock 1 exclusive; unlock 1

- program: operators-across-flushes
  says: The operator on one location changes after each kind of flush that completes calls at the target.
  rule: SYNC-FLUSH
  call: [accumulate, get_accumulate, fetch_and_op]
  datatype: [INT, INT64_T, DOUBLE]
  variables: {x: = 3}
  steps:
    - 0: lock_all; $call x@1 SUM 4; flush 1; $call x@1 PROD 5; flush_all; $call x@1 MIN 30; flush 1
    - 0: $call x@1 SUM 1; flush_local 1; $call x@1 SUM 2; flush_local_all; $call x@1 SUM 4; flush_all
    - 0: $call x@1 REPLACE 9; unlock_all

- program: datatypes-across-flushes
  says: Calls of other datatypes and operators stand on both sides of each kind of flush.
  rule: SYNC-FLUSH
  variables: {a: 3 SHORT = 1 2 3, b: 2 DOUBLE = 5, c: UINT8_T = 12, d: "2INT = (4, 1)", e: "C_DOUBLE_COMPLEX = (1, 2)"}
  steps:
    - 1: lock 0; get_accumulate a@0 SUM 10 20 30; flush_local 0; get_accumulate b@0 PROD 2 3; flush 0
    - 1: fetch_and_op c@0 BXOR 10; flush_local_all; get_accumulate d@0 MAXLOC (4,0); flush_all
    - 1: get_accumulate e@0 SUM (3,4); accumulate a@0 MAX 25; flush 0; accumulate b@0 SUM 1; unlock 0

- program: requests-finished-by-flushes
  says: Each kind of flush, and then the unlock, finishes a request-based call before its request is waited on.
  rule: REQ-FLUSH
  call: [raccumulate, rget_accumulate]
  datatype: [INT, DOUBLE]
  variables: {x: 600 = 10}
  steps:
    - 0: lock 1; $call x@1 SUM 1; flush 1; wait_requests; $call x@1 SUM 2; flush_local 1; wait_requests by=test
    - 0: $call x@1 SUM 4; flush_all; $call x@1 SUM 8; flush_local_all; wait_requests by=waitany
    - 0: $call x@1 SUM 16; unlock 1; wait_requests by=testall
    - 0: lock_all; $call x@1 SUM 32; unlock_all; wait_requests by=wait

- program: long-epoch
  says: One epoch holds hundreds of calls to two targets, with few flushes or none.
  rule: SYNC-UNLOCK
  variables: {x: INT = 10, y: 4 DOUBLE = 20}
  steps:
    - 0: lock_all
    - 0: repeat 300; accumulate y@0 SUM 1; accumulate y@1 SUM 1
    - 0: repeat 70; fetch_and_op x@1 SUM 1; flush_local 1
    - 0: unlock_all

- program: threads-that-flush
  says: Two threads each issue calls and flush them, on locations of their own and on a common one.
  rule: SYNC-FLUSH
  variables: {x: INT = 10, y: DOUBLE = 20, total: INT = 30}
  steps:
    - all: lock_all
    - 0: repeat 12; fetch_and_op x@1 SUM 1; flush 1 | repeat 12; get_accumulate y@1 SUM 2; flush 1
    - 0: repeat 12; accumulate total@1 SUM 1; flush 1 | repeat 12; accumulate total@1 SUM 2; flush_all
    - 0: send 1
    - 1: receive 0; sync; load total
    - all: unlock_all

- program: threads-with-requests
  says: Two threads each wait for their own requests, and flush locally.
  rule: REQ-LOCAL
  variables: {x: INT = 10, y: INT = 20}
  steps:
    - 1: lock 0
    - 1: repeat 12; rget_accumulate x@0 SUM 1; wait_requests | repeat 12; fetch_and_op y@0 SUM 1; flush_local 0
    - 1: unlock 0
