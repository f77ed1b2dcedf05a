# Inserts into a distributed hash table, with an overflow heap for keys that collide.
program: insert-with-collision
says: One rank claims a free bucket. A second finds it taken, draws a cell of the heap, fills it and links it in.
variables: {bucket: INT64_T = -1, link: INT64_T = -1, next_free: INT64_T, heap: 4 INT64_T}
steps:
  - all: lock_all
  - 0: compare_and_swap bucket@2 42 compare=-1; flush 2; send 1
  - 1: receive 0; compare_and_swap bucket@2 77 compare=-1; flush 2
  - 1: fetch_and_op next_free@2 SUM 1; flush 2; put heap[0]@2 77; flush 2; fetch_and_op link@2 REPLACE 0; flush 2
  - 0: poll link@2 until=0; get heap[0]@2; flush_local 2
  - all: unlock_all
