# Small programs on which a plausible oracle goes wrong. tests/test_oracle.py has the right answers.
- program: store-while-a-get-is-pending
  says: The end of rank 1's exposure does not show that the Get from rank 2 is over.
  variables: {x: INT}
  steps:
    - 0: start 1 2; get x@2; complete
    - 1: post 0; wait; send 2
    - 2: post 0; pause 20; receive 1; store x 9; wait

- program: detach-from-a-freed-window
  variables: {x: INT}
  window: dynamic
  steps:
    - all: fence; fence; free; detach x

- program: first-element-seen
  says: Seeing the first element of a long update says nothing of the others.
  window: create
  variables: {x: 20000 C_LONG_DOUBLE_COMPLEX}
  steps:
    - all: lock_all; barrier
    - 0: pause 2; accumulate x@1 SUM 1; flush 1
    - 1: poll x[0]@1 until=1; get_accumulate x@1 NO_OP
    - all: unlock_all

- program: second-holder
  says: Whoever asks for an exclusive lock that is held sees all of the holder's epoch.
  variables: {x: INT = 10}
  steps:
    - 0: lock 2 exclusive; accumulate x@2 SUM 1; flush 2; send 1; pause; accumulate x@2 SUM 2; unlock 2
    - 1: receive 0; lock 2 exclusive; get_accumulate x@2 SUM 4; unlock 2

- program: reads-its-own-put
  says: Nobody comes between two calls of one exclusive epoch.
  variables: {x: INT}
  steps:
    - 0: lock 2 exclusive; put x@2 1; flush 2; get x@2; unlock 2
    - 1: lock 2 exclusive; put x@2 2; unlock 2

- program: one-swap-wins
  variables: {x: INT}
  steps:
    - 0: lock 2; compare_and_swap x@2 1 compare=0; unlock 2
    - 1: lock 2; compare_and_swap x@2 2 compare=0; unlock 2

- program: reads-never-go-back
  variables: {x: INT}
  steps:
    - 0: lock 2; accumulate x@2 SUM 1; unlock 2
    - 1: lock 2; fetch_and_op x@2 NO_OP; fetch_and_op x@2 NO_OP; unlock 2

- program: start-before-post
  says: One rank may start before it posts, as long as the other does not.
  variables: {x: INT}
  steps:
    - 0: start 1; post 1; put x@1 5
    - 1: post 0; start 0; put x@0 6
    - all: complete; wait

- program: lock-follows-fence
  says: A change of mode needs no assertion.
  variables: {x: INT}
  steps:
    - all: fence; accumulate x@next SUM 1; fence; barrier
    - 0: lock 1; accumulate x@1 SUM 1; unlock 1

- program: poll-completes-its-own-update
  variables: {x: INT = 2}
  steps:
    - all: lock_all; barrier; accumulate x@0 SUM -1; poll x@0 until=0; unlock_all
