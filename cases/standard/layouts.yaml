# Named layouts: datatype constructors applied from the inside out, over as many elements as the case counts.
#   make   the constructor           block  elements in a block, or "all" for one block
#   gap    room between blocks       start  offset of the first block
#   order  backward, shuffled, repeated (all at one place, for an origin) or, for a subarray, fortran
#   holds  elements in one instance (default: all that are left)
#   at     the blocks' displacements, listed     lengths     the blocks' lengths in turn, zero among them
#   empty  a struct's first member, of no size   dimensions  of a subarray
#   extent, stride           a resized type's extent and an hvector's stride, in elements
#   sizes, subsizes, starts  a subarray's arguments, listed
# Other distances count instances of the level below. `plain` is the predefined type itself.
usual:  # a matrix names them as `all`, or without `plain` as `derived`
  plain: []
  contiguous: [{make: contiguous}]
  dup: [{make: dup}]
  resized: [{make: resized, gap: 1}]
  vector: [{make: vector, block: 2, gap: 1}]
  strided: [{make: vector, block: 1, gap: 2}]
  hvector: [{make: hvector, block: 3, gap: 2}]
  negative_vector: [{make: vector, block: 2, gap: 1, order: backward}]
  negative_hvector: [{make: hvector, block: 1, gap: 1, order: backward}]
  indexed: [{make: indexed, block: 5, gap: 1, start: 1}]
  hindexed: [{make: hindexed, block: 5, gap: 2, start: 2, order: shuffled}]
  indexed_block: [{make: indexed_block, block: 1, gap: 1, order: shuffled}]
  hindexed_block: [{make: hindexed_block, block: 2, gap: 1, start: 1}]
  offset_block: [{make: indexed, block: all, start: 3}]
  subarray: [{make: subarray, block: 4, gap: 3, start: 1}]
  darray: [{make: darray, block: 2}]
  struct: [{make: struct, block: 5, gap: 1, start: 1}]
  nested: [{make: vector, block: 2, gap: 1, holds: 4}, {make: hindexed, block: 1, gap: 1, order: shuffled}]
  repeated: [{make: vector, block: 1, gap: 1, holds: 3}]
  dup_indexed: [{make: dup}, {make: indexed_block, block: 1, gap: 1, start: 1, order: shuffled}]
unusual:
  uneven: [{make: indexed, lengths: [1, 4, 2, 7], gap: 1}]
  uneven_struct: [{make: struct, lengths: [3, 1, 2], gap: 2, start: 1}]
  empty_blocks: [{make: hindexed, lengths: [0, 2, 0, 0, 3], gap: 1}]
  empty_contiguous_member: [{make: struct, block: 3, gap: 1, empty: contiguous}]
  empty_vector_member: [{make: struct, block: 3, gap: 1, start: 2, empty: vector}]
  empty_hvector_member: [{make: struct, block: all, start: 1, empty: hvector}]
  empty_indexed_member: [{make: struct, block: 2, gap: 1, start: 1, empty: indexed}]
  subarray_3d: [{make: subarray, block: 2, gap: 1, start: 1, dimensions: 3}]
  subarray_4d_fortran: [{make: subarray, block: 2, gap: 2, dimensions: 4, order: fortran}]
  repeated_block: [{make: vector, block: 3, order: repeated}]
  repeated_entry: [{make: indexed_block, block: 1, start: 2, order: repeated}]
unit_steps:  # strides and extents of -1, 0 and 1 element, which libraries treat as special
  reversed_vector: [{make: vector, order: backward}]
  reversed_hvector: [{make: hvector, order: backward}]
  reversed_resized: [{make: resized, extent: -1}]
  dense_hvector: [{make: hvector, stride: 1}]
  dense_resized: [{make: resized, extent: 1}]
  repeated_resized: [{make: resized, extent: 0}]
