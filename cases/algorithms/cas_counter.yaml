# The matrices race this with their own datatypes and modes, on 2 to 4 ranks. A signed byte holds every value.
program: cas-counter
says: Each rank raises a counter by Compare_and_swap, and tries again until its swap wins.
variables: {counter: 1}
steps:
  - all: lock_all
  - all:
    - repeat 24:
      # The counter never comes to 127, so this swap only reads.
      - seen = compare_and_swap counter@0 0 compare=127; flush 0; progress
      - repeat until seen == number:
        - number = seen
        - seen = compare_and_swap counter@0 number + 1 compare=number; flush 0; progress
  - all: unlock_all
