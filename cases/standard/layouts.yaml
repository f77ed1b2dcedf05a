# Named layouts: datatype constructors applied from the inside out, over as many elements as the case counts.
#   make   the constructor           block  elements in a block, or "all" for one block
#   gap    room between blocks       start  offset of the first block
#   order  backward or shuffled      holds  elements in one instance (default: all that are left)
#   at     the blocks' displacements, listed
# Distances count instances of the level below. `plain` is the predefined type itself.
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
