# Where each topic stands in each edition: [section number, page of the Forum's HTML].
# The numbers are the PDF's; the HTML headings of 4.1 and 5.0 show each chapter one too high.
# MPI-4.0 has no HTML edition and its numbers are unverified, so a 4.0 library is cited by 4.1.
editions:
  "3.1": https://www.mpi-forum.org/docs/mpi-3.1/mpi31-report/
  "4.1": https://www.mpi-forum.org/docs/mpi-4.1/mpi41-report/
  "5.0": https://www.mpi-forum.org/docs/mpi-5.0/mpi50-report/
sections:
  errors:
    title: "Error Handling"
    "3.1": ["2.8", "node39.htm"]
    "4.1": ["2.8", "node47.htm"]
    "5.0": ["2.8", "node49.htm"]
  message-data:
    title: "Message Data"
    "3.1": ["3.2.2", "node48.htm"]
    "4.1": ["3.2.2", "node57.htm"]
    "5.0": ["3.2.2", "node59.htm"]
  type-matching:
    title: "Type Matching Rules"
    "3.1": ["3.3.1", "node54.htm"]
    "4.1": ["3.3.1", "node64.htm"]
    "5.0": ["3.3.1", "node66.htm"]
  general-datatypes:
    title: "Use of General Datatypes in Communication"
    "3.1": ["4.1.11", "node88.htm"]
    "4.1": ["5.1.11", "node107.htm"]
    "5.0": ["5.1.11", "node109.htm"]
  reductions:
    title: "Predefined Reduction Operations"
    "3.1": ["5.9.2", "node112.htm"]
    "4.1": ["6.9.2", "node131.htm"]
    "5.0": ["6.9.2", "node133.htm"]
  characters:
    title: "Signed Characters and Reductions"
    "3.1": ["5.9.3", "node113.htm"]
    "4.1": ["6.9.3", "node132.htm"]
    "5.0": ["6.9.3", "node134.htm"]
  minloc:
    title: "MINLOC and MAXLOC"
    "3.1": ["5.9.4", "node114.htm"]
    "4.1": ["6.9.4", "node133.htm"]
    "5.0": ["6.9.4", "node135.htm"]
  alloc-mem:
    title: "Memory Allocation"
    "3.1": ["8.2", "node216.htm"]
    "4.1": ["9.2", "node251.htm"]
    "5.0": ["9.2", "node253.htm"]
  error-codes:
    title: "Error Codes and Classes"
    "4.1": ["9.4", "node258.htm"]
    "5.0": ["9.4", "node260.htm"]
  win-create:
    title: "Window Creation"
    "3.1": ["11.2.1", "node261.htm"]
    "4.1": ["12.2.1", "node309.htm"]
    "5.0": ["12.2.1", "node311.htm"]
  win-allocate:
    title: "Window That Allocates Memory"
    "3.1": ["11.2.2", "node262.htm"]
    "4.1": ["12.2.2", "node310.htm"]
    "5.0": ["12.2.2", "node312.htm"]
  win-shared:
    title: "Window That Allocates Shared Memory"
    "3.1": ["11.2.3", "node263.htm"]
    "4.1": ["12.2.3", "node311.htm"]
    "5.0": ["12.2.3", "node313.htm"]
  win-dynamic:
    title: "Window of Dynamically Attached Memory"
    "3.1": ["11.2.4", "node264.htm"]
    "4.1": ["12.2.4", "node312.htm"]
    "5.0": ["12.2.4", "node314.htm"]
  win-free:
    title: "Window Destruction"
    "3.1": ["11.2.5", "node265.htm"]
    "4.1": ["12.2.5", "node313.htm"]
    "5.0": ["12.2.5", "node315.htm"]
  win-attributes:
    title: "Window Attributes"
    "3.1": ["11.2.6", "node266.htm"]
    "4.1": ["12.2.6", "node314.htm"]
    "5.0": ["12.2.6", "node316.htm"]
  win-info:
    title: "Window Info"
    "3.1": ["11.2.7", "node267.htm"]
    "4.1": ["12.2.7", "node315.htm"]
    "5.0": ["12.2.7", "node317.htm"]
  communication:
    title: "Communication Calls"
    "3.1": ["11.3", "node268.htm"]
    "4.1": ["12.3", "node316.htm"]
    "5.0": ["12.3", "node318.htm"]
  put:
    title: "Put"
    "3.1": ["11.3.1", "node269.htm"]
    "4.1": ["12.3.1", "node317.htm"]
    "5.0": ["12.3.1", "node319.htm"]
  get:
    title: "Get"
    "3.1": ["11.3.2", "node270.htm"]
    "4.1": ["12.3.2", "node318.htm"]
    "5.0": ["12.3.2", "node320.htm"]
  accumulate:
    title: "Accumulate Functions"
    "3.1": ["11.3.4", "node272.htm"]
    "4.1": ["12.3.4", "node320.htm"]
    "5.0": ["12.3.4", "node322.htm"]
  get-accumulate:
    title: "Accumulate Functions: Get Accumulate"
    "3.1": ["11.3.4", "node272.htm#Node274"]
    "4.1": ["12.3.4", "node320.htm#Node322"]
    "5.0": ["12.3.4", "node322.htm#Node324"]
  fetch-and-op:
    title: "Accumulate Functions: Fetch and Op"
    "3.1": ["11.3.4", "node272.htm#Node275"]
    "4.1": ["12.3.4", "node320.htm#Node323"]
    "5.0": ["12.3.4", "node322.htm#Node325"]
  compare-and-swap:
    title: "Accumulate Functions: Compare and Swap"
    "3.1": ["11.3.4", "node272.htm#Node276"]
    "4.1": ["12.3.4", "node320.htm#Node324"]
    "5.0": ["12.3.4", "node322.htm#Node326"]
  requests:
    title: "Request-based RMA Communication Operations"
    "3.1": ["11.3.5", "node277.htm"]
    "4.1": ["12.3.5", "node325.htm"]
    "5.0": ["12.3.5", "node327.htm"]
  synchronization:
    title: "Synchronization Calls"
    "3.1": ["11.5", "node279.htm"]
    "4.1": ["12.5", "node327.htm"]
    "5.0": ["12.5", "node329.htm"]
  fence:
    title: "Fence"
    "3.1": ["11.5.1", "node280.htm"]
    "4.1": ["12.5.1", "node328.htm"]
    "5.0": ["12.5.1", "node330.htm"]
  pscw:
    title: "General Active Target Synchronization"
    "3.1": ["11.5.2", "node281.htm"]
    "4.1": ["12.5.2", "node329.htm"]
    "5.0": ["12.5.2", "node331.htm"]
  lock:
    title: "Lock"
    "3.1": ["11.5.3", "node282.htm"]
    "4.1": ["12.5.3", "node330.htm"]
    "5.0": ["12.5.3", "node332.htm"]
  flush:
    title: "Flush and Sync"
    "3.1": ["11.5.4", "node283.htm"]
    "4.1": ["12.5.4", "node331.htm"]
    "5.0": ["12.5.4", "node333.htm"]
  assertions:
    title: "Assertions"
    "3.1": ["11.5.5", "node284.htm"]
    "4.1": ["12.5.5", "node332.htm"]
    "5.0": ["12.5.5", "node334.htm"]
  clarifications:
    title: "Miscellaneous Clarifications"
    "3.1": ["11.5.6", "node285.htm"]
    "4.1": ["12.5.6", "node333.htm"]
    "5.0": ["12.5.6", "node335.htm"]
  error-handlers:
    title: "Error Handlers"
    "3.1": ["11.6.1", "node287.htm"]
    "4.1": ["12.6.1", "node335.htm"]
    "5.0": ["12.6.1", "node337.htm"]
  semantics:
    title: "Semantics and Correctness"
    "3.1": ["11.7", "node289.htm"]
    "4.1": ["12.7", "node337.htm"]
    "5.0": ["12.7", "node339.htm"]
  atomicity:
    title: "Atomicity"
    "3.1": ["11.7.1", "node290.htm"]
    "4.1": ["12.7.1", "node338.htm"]
    "5.0": ["12.7.1", "node340.htm"]
  ordering:
    title: "Ordering"
    "3.1": ["11.7.2", "node291.htm"]
    "4.1": ["12.7.2", "node339.htm"]
    "5.0": ["12.7.2", "node341.htm"]
  progress:
    title: "Progress"
    "3.1": ["11.7.3", "node292.htm"]
    "4.1": ["12.7.3", "node340.htm"]
    "5.0": ["12.7.3", "node342.htm"]
  generalized-requests:
    title: "Generalized Requests"
    "3.1": ["12.2", "node297.htm"]
    "4.1": ["13.2", "node345.htm"]
    "5.0": ["13.2", "node347.htm"]
  profiling:
    title: "Profiling Interface"
    "3.1": ["14.2", "node358.htm"]
    "4.1": ["15.2", "node402.htm"]
    "5.0": ["15.2", "node404.htm"]
  large-count:
    title: "Support for Large Count and Large Byte Displacement"
    "4.1": ["19.2", "node499.htm"]
    "5.0": ["19.2", "node501.htm"]
  array-sections:
    title: "Problems Due to Data Copying and Sequence Association with Subscript Triplets"
    "4.1": ["19.1.12", "node479.htm"]
    "5.0": ["19.1.12", "node481.htm"]
