# The code paths that `rmacheck sweep` tries. One machine can reach them all.
#   settings  are set in the ranks
#   verbose   are set only while probing, to make the library say what it chose
#   proof     regular expressions that must all match the probe's output or the library's version string
# Besides the library's own words, the probe prints "ranks sharing memory: N" and "window name: NAME".
- name: shared-memory
  library: MPICH
  says: the ch4 device over shared memory
  proof: ['Device:\s+ch4', 'ranks sharing memory: (?!1\b)']
- name: libfabric
  library: MPICH
  says: the ch4 device over libfabric's TCP provider, on the loopback device
  settings: {MPIR_CVAR_NOLOCAL: 1, MPIR_CVAR_CH4_NETMOD: ofi, FI_PROVIDER: tcp, FI_TCP_IFACE: lo}
  verbose: {MPIR_CVAR_DEBUG_SUMMARY: 1}
  proof: ['libfabric provider: tcp', 'ranks sharing memory: 1\b']
- name: ch3
  library: MPICH
  says: the ch3 device
  proof: 'Device:\s+ch3'

- name: rdma-and-sm
  library: Open MPI
  says: the default components, osc/rdma and osc/sm
  verbose: {OMPI_MCA_osc_base_verbose: 100}
  proof: 'component rdma selected|window name: rdma'
- name: tcp
  library: Open MPI
  says: osc/rdma over TCP, on the loopback device
  settings: {OMPI_MCA_osc: rdma, OMPI_MCA_pml: ob1, OMPI_MCA_btl: "self,tcp", OMPI_MCA_btl_tcp_if_include: lo}
  verbose: {OMPI_MCA_osc_base_verbose: 100}
  proof: 'found btl for peer \d+ \(tcp,'
- name: ucx
  library: Open MPI
  says: osc/ucx over shared memory
  settings:
    OMPI_MCA_osc: ucx
    OMPI_MCA_pml: ucx
    OMPI_MCA_opal_common_ucx_tls: any
    OMPI_MCA_opal_common_ucx_devices: any
    UCX_TLS: sm,self
  proof: 'window name: ucx'
- name: pt2pt
  library: Open MPI
  says: osc/pt2pt, which refuses MPI_THREAD_MULTIPLE
  settings: {OMPI_MCA_osc: pt2pt, MPI4PY_RC_THREAD_LEVEL: single}
  proof: 'window name: pt2pt'

- name: shm
  library: Intel MPI
  says: shared memory only
  settings: {I_MPI_FABRICS: shm}
  verbose: {I_MPI_DEBUG: 5}
  proof: 'Load tuning file: "[^"]*_shm(_[^"/]*)?\.dat"'
