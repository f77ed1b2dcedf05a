# Fences, and post and start. docs/programs.md explains the form.
- program: fence-all-to-all
  says: Every rank updates every other in one fence epoch, and then again.
  rule: SYNC-FENCE
  ranks: 3
  call: [accumulate, get_accumulate]
  variables: {total: INT = 10, own: 3 DOUBLE = 1 2 3}
  steps:
    - all: late; fence
    - 0: $call own[0]@1 SUM 10; $call own[0]@2 SUM 20
    - 1: $call own[1]@2 SUM 30; $call own[1]@0 SUM 40
    - 2: $call own[2]@0 SUM 50; $call own[2]@1 SUM 60
    - all: accumulate total@0 SUM 1; fence; load own; fence; accumulate total@next SUM 100; fence

- program: fence-assertions
  says: Each assertion of a fence is given wherever it is true.
  rule: SYNC-FENCE
  call: [accumulate, fetch_and_op]
  variables: {x: INT = 10}
  steps:
    - 0: late; fence NOPRECEDE NOPUT; $call x@1 SUM 1; fence NOSTORE
    - 1: late; fence NOPRECEDE; fence NOSTORE NOPUT; $call x@0 SUM 2
    - all: fence NOSTORE NOPUT NOSUCCEED; load x; late; store x 50; fence NOPRECEDE
    - all: $call x@next SUM 3; fence NOSTORE NOPUT NOSUCCEED

- program: fence-empty-epochs
  says: Fence epochs with no call in them come before, between and after those with one.
  rule: SYNC-SEQUENCE
  variables: {x: INT = 10}
  steps:
    - all: fence; fence; late; store x 20; fence; accumulate x@next SUM 1; fence; fence; fence
    - all: get_accumulate x@next PROD 2; fence; fence NOPRECEDE NOSUCCEED

- program: start-each-in-turn
  says: One origin starts on one target after another. No call may land before the post of its own target.
  rule: SYNC-PSCW
  call: [accumulate, get_accumulate]
  variables: {x: INT}
  steps:
    - all: barrier; late
    - 0: start 1; $call x@1 SUM 1; complete; start 2; $call x@2 SUM 2; complete
    - 1 2: store x 100; post 0; wait

- program: start-on-several
  says: One access epoch has three targets, which post at different times.
  rule: SYNC-PSCW
  variables: {x: INT}
  steps:
    - all: barrier; late
    - 3: start others; accumulate x@0 SUM 1; accumulate x@1 SUM 2; accumulate x@2 SUM 3; complete
    - 0 1 2: store x 100; post 3; wait

- program: post-to-each-in-turn
  says: One target is exposed to one origin after another, and stores a new value in between.
  rule: SYNC-PSCW
  call: [accumulate, fetch_and_op]
  variables: {x: INT}
  steps:
    - all: barrier; late
    - 0 1: start 2; $call x@2 SUM 1; complete
    - 2: store x 100; post 1; wait; load x; store x 200; post 0; test

- program: overlapping-groups
  says: Each rank is origin and target at once, in groups that overlap and then change.
  rule: SYNC-PSCW
  ranks: 4
  variables: {x: INT = 10}
  steps:
    - all: barrier; late; post next previous; start next previous
    - all: accumulate x@next SUM 1; accumulate x@previous SUM 2; complete; wait; load x
    - all: store x 20; post previous self; start next self; accumulate x@next SUM 4; accumulate x@self SUM 8
    - all: complete; wait

- program: empty-groups
  says: Epochs with an empty group, or with no call, leave the later ones undisturbed.
  rule: SYNC-SEQUENCE
  ranks: 3
  variables: {x: INT = 10}
  steps:
    - all: barrier; post; start; complete; wait; barrier; late
    - all: post previous; start next; complete; wait; store x 20; barrier
    - 0: receive 1; post 1; start; complete; wait
    - 1: post; start; complete; wait; send 0; start 0; accumulate x@0 SUM 1; complete
    - 2: post; wait

- program: post-ahead-of-an-empty-epoch
  says: A post that arrives an epoch early still counts when its own epoch comes.
  rule: SYNC-PSCW
  window: create
  variables: {x: INT = 10}
  steps:
    - 0: post 1; send 1; wait
    - 1: receive 0; start; complete; start 0; accumulate x@0 SUM 1; complete

- program: post-assertions
  says: Each assertion of post and start is given where it is true, and a plain epoch follows.
  rule: SYNC-PSCW
  variables: {x: INT = 10}
  steps:
    - all: late; post next NOCHECK; barrier; start next NOCHECK; accumulate x@next SUM 1; complete; wait
    - all: post next NOSTORE NOPUT; start next; get x@next; complete; wait
    - all: late; store x 20; post next; start next; accumulate x@next SUM 2; complete; wait
