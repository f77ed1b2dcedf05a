program: my-flag
variables: {data: 100 DOUBLE, flag: INT}
steps:
  - all: lock_all
  - 0: put data@1 7; flush 1; accumulate flag@1 REPLACE 1; flush 1
  - 1: poll flag@1 until=1; sync; load data
  - all: unlock_all
