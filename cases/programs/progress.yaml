# A target serves a locked update while it only polls. docs/programs.md explains the form.
- program: progress-by-probes
  says: The target waits for a message by Iprobe, and then by Improbe.
  rule: PROG-COMPLETE
  variables: {x: INT = 10}
  steps:
    - 0: pause 1; lock 1; fetch_and_op x@1 SUM 1; flush 1; send 1; pause 1; fetch_and_op x@1 SUM 2; unlock 1; send 1
    - 1: receive 0 by=iprobe; receive 0 by=improbe

- program: progress-by-tests
  says: The target waits for a message by each of the procedures that test a request.
  rule: PROG-COMPLETE
  variables: {x: INT = 10}
  steps:
    - 0: lock 1
    - 0: repeat 5; pause 1; accumulate x@1 SUM 1; flush 1; send 1
    - 0: unlock 1
    - 1: receive 0 by=test; receive 0 by=testall; receive 0 by=testany; receive 0 by=testsome; receive 0 by=get_status

- program: progress-by-parrived
  says: The target waits for a partitioned message by Parrived.
  rule: PROG-COMPLETE
  variables: {x: INT = 10}
  steps:
    - 0: pause 1; lock 1; fetch_and_op x@1 SUM 1; unlock 1; send 1 by=parrived
    - 1: receive 0 by=parrived

- program: progress-by-win-test
  says: The target polls with Win_test on one window, while it is locked on another.
  rule: PROG-COMPLETE
  windows:
    locked: {variables: {x: INT = 10}}
    exposed: {variables: {y: INT = 20}}
  steps:
    - 1: post 0 on=exposed; test on=exposed
    - 0: pause 1; lock 1 on=locked; fetch_and_op x@1 SUM 1; unlock 1 on=locked
    - 0: start 1 on=exposed; accumulate y@1 SUM 2; complete on=exposed
