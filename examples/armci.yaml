# Patterns of a global-array runtime such as ARMCI-MPI, which keeps one lock_all epoch open for good.
- program: strided-sum
  says: Three ranks add to one strided patch at once.
  ranks: 3
  info: &hints {accumulate_ops: same_op_no_op, accumulate_ordering: none, same_disp_unit: true, which_accumulate_ops: sum}
  variables: {patch: 64 DOUBLE = 1}
  steps:
    - all: lock_all
    - all: accumulate patch@0 SUM 2 count=16 layout=vector; flush 0; barrier
    - 1: get patch@0
    - all: unlock_all

- program: mutex-hand-over
  says: A rank that finds the mutex taken leaves its mark and waits for a message, which the holder sends as it leaves.
  variables: {wants: 2 UINT8_T, guarded: INT = 10}
  steps:
    - 0: lock 2 exclusive; put wants[0]@2 1; get wants[1]@2; unlock 2; send 1
    - 1: receive 0; lock 2 exclusive; put wants[1]@2 1; get wants[0]@2; unlock 2; send 0
    - 0: receive 1; lock 2 exclusive; accumulate guarded@2 SUM 1; unlock 2
    - 0: lock 2 exclusive; put wants[0]@2 0; get wants[1]@2; unlock 2; send 1
    - 1: receive 0; lock 2 exclusive; get_accumulate guarded@2 PROD 2; unlock 2

- program: shared-counter
  says: Each rank draws the number of its next task.
  ranks: 3
  call: [fetch_and_op, rget_accumulate]
  info: *hints
  variables: {next_task: LONG}
  steps:
    - all: lock_all; $call next_task@0 SUM 1; flush 0; unlock_all

# Without `trials`, a program runs once. This matrix races the same calls many times, and checks that no number is drawn twice.
- suite: atomicity
  op: SUM
  datatype: [LONG, DOUBLE]
  race: [wide, serial, ticket_lock]
