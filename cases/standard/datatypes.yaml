# The predefined datatypes, by the standard's groups.
# A scalar is `[kind, size]`, where the size is bytes or a ctypes name for "as this platform's C has it".
# Complex and pair types name the datatypes of their two parts.
# `ask`: the size (and a true value or an encoding) is only the usual one, and the library is asked.
# `optional`: a library may lack it. `make`: the call that returns its handle. `since`: the first edition.
# `handles`: its handle or symbol in each ABI, for a type that mpi4py does not name, or may have been built without.
c_integer:
  SIGNED_CHAR: {scalar: [signed, c_byte], c: signed char}
  UNSIGNED_CHAR: {scalar: [unsigned, c_ubyte], c: unsigned char}
  SHORT: {scalar: [signed, c_short], c: short}
  UNSIGNED_SHORT: {scalar: [unsigned, c_ushort], c: unsigned short}
  INT: {scalar: [signed, c_int], c: int}
  UNSIGNED: {scalar: [unsigned, c_uint], c: unsigned}
  LONG: {scalar: [signed, c_long], c: long}
  UNSIGNED_LONG: {scalar: [unsigned, c_ulong], c: unsigned long}
  LONG_LONG_INT: {scalar: [signed, c_longlong], c: long long, synonyms: [LONG_LONG]}
  UNSIGNED_LONG_LONG: {scalar: [unsigned, c_ulonglong], c: unsigned long long}
  INT8_T: {scalar: [signed, 1]}
  INT16_T: {scalar: [signed, 2]}
  INT32_T: {scalar: [signed, 4]}
  INT64_T: {scalar: [signed, 8]}
  UINT8_T: {scalar: [unsigned, 1]}
  UINT16_T: {scalar: [unsigned, 2]}
  UINT32_T: {scalar: [unsigned, 4]}
  UINT64_T: {scalar: [unsigned, 8]}
multi_language:
  AINT: {scalar: [signed, c_ssize_t], c: MPI_Aint, ask: true}
  OFFSET: {scalar: [signed, 8], c: MPI_Offset, ask: true}
  COUNT: {scalar: [signed, 8], c: MPI_Count, ask: true}
byte:
  BYTE: {scalar: [unsigned, 1], c: unsigned char}
floating_point:
  FLOAT: {scalar: [real, c_float], c: float}
  DOUBLE: {scalar: [real, c_double], c: double}
  LONG_DOUBLE: {scalar: [real, c_longdouble], c: long double}
  REAL: {scalar: [real, 4], <<: &fortran {ask: true, optional: true}}
  DOUBLE_PRECISION: {scalar: [real, 8], <<: *fortran}
  REAL2: {scalar: [real, 2], handles: {standard: 0x2ca, mpich: 0x4c000226}, <<: *fortran}
  REAL4: {scalar: [real, 4], <<: *fortran}
  REAL8: {scalar: [real, 8], <<: *fortran}
  REAL16: {scalar: [real, 16], <<: *fortran}
  F90_REAL_6: {scalar: [real, 4], make: [f90_real, 6, 37], <<: *fortran}
  F90_REAL_15: {scalar: [real, 8], make: [f90_real, 15, 307], <<: *fortran}
fortran_integer:
  INTEGER: {scalar: [signed, 4], <<: *fortran}
  INTEGER1: {scalar: [signed, 1], <<: *fortran}
  INTEGER2: {scalar: [signed, 2], <<: *fortran}
  INTEGER4: {scalar: [signed, 4], <<: *fortran}
  INTEGER8: {scalar: [signed, 8], <<: *fortran}
  INTEGER16: {scalar: [signed, 16], handles: {standard: 0x2e1, mpich: 0x4c001032}, <<: *fortran}
  F90_INTEGER_4: {scalar: [signed, 2], make: [f90_integer, 4], <<: *fortran}
  F90_INTEGER_9: {scalar: [signed, 4], make: [f90_integer, 9], <<: *fortran}
  F90_INTEGER_18: {scalar: [signed, 8], make: [f90_integer, 18], <<: *fortran}
logical:
  C_BOOL: {scalar: [logical, c_bool], c: _Bool}
  CXX_BOOL: {scalar: [logical, c_bool], c: _Bool, optional: true}
  LOGICAL: {scalar: [logical, 4], <<: *fortran}
  LOGICAL1: {scalar: [logical, 1], since: "5.0", handles: {standard: 0x2c0, mpich: 0x4c000147}, <<: *fortran}
  LOGICAL2: {scalar: [logical, 2], since: "5.0", handles: {standard: 0x2c8, mpich: 0x4c000248}, <<: *fortran}
  LOGICAL4: {scalar: [logical, 4], since: "5.0", handles: {standard: 0x2d0, mpich: 0x4c000449}, <<: *fortran}
  LOGICAL8: {scalar: [logical, 8], since: "5.0", handles: {standard: 0x2d8, mpich: 0x4c00084a}, <<: *fortran}
  LOGICAL16: {scalar: [logical, 16], since: "5.0", handles: {standard: 0x2e0, mpich: 0x4c00104b}, <<: *fortran}
complex:
  C_FLOAT_COMPLEX: {parts: [FLOAT, FLOAT], synonyms: [C_COMPLEX]}
  C_DOUBLE_COMPLEX: {parts: [DOUBLE, DOUBLE]}
  C_LONG_DOUBLE_COMPLEX: {parts: [LONG_DOUBLE, LONG_DOUBLE]}
  CXX_FLOAT_COMPLEX: {parts: [FLOAT, FLOAT], optional: true}
  CXX_DOUBLE_COMPLEX: {parts: [DOUBLE, DOUBLE], optional: true}
  CXX_LONG_DOUBLE_COMPLEX: {parts: [LONG_DOUBLE, LONG_DOUBLE], optional: true}
  COMPLEX: {parts: [REAL, REAL], <<: *fortran}
  DOUBLE_COMPLEX: {parts: [DOUBLE_PRECISION, DOUBLE_PRECISION], <<: *fortran}
  COMPLEX4: {parts: [REAL2, REAL2], handles: {standard: 0x2d3, mpich: 0x4c00042e}, <<: *fortran}
  COMPLEX8: {parts: [REAL4, REAL4], <<: *fortran}
  COMPLEX16: {parts: [REAL8, REAL8], <<: *fortran}
  COMPLEX32: {parts: [REAL16, REAL16], <<: *fortran}
  F90_COMPLEX_6: {parts: [F90_REAL_6, F90_REAL_6], make: [f90_complex, 6, 37], <<: *fortran}
  F90_COMPLEX_15: {parts: [F90_REAL_15, F90_REAL_15], make: [f90_complex, 15, 307], <<: *fortran}
pair:
  2INT: {parts: [INT, INT]}
  FLOAT_INT: {parts: [FLOAT, INT]}
  SHORT_INT: {parts: [SHORT, INT]}
  DOUBLE_INT: {parts: [DOUBLE, INT]}
  LONG_INT: {parts: [LONG, INT]}
  LONG_DOUBLE_INT: {parts: [LONG_DOUBLE, INT]}
  2REAL: {parts: [REAL, REAL], handles: {standard: 0x230, mpich: 0x4c000821, openmpi: ompi_mpi_2real}, <<: *fortran}
  2DOUBLE_PRECISION:
    {parts: [DOUBLE_PRECISION, DOUBLE_PRECISION], handles: {standard: 0x231, mpich: 0x4c001023, openmpi: ompi_mpi_2dblprec}, <<: *fortran}
  2INTEGER: {parts: [INTEGER, INTEGER], handles: {standard: 0x232, mpich: 0x4c000820, openmpi: ompi_mpi_2integer}, <<: *fortran}
  VALUE_INDEX_FLOAT_INT: {parts: [FLOAT, INT], <<: &unnamed {make: [value_index], since: "4.1", optional: true}}
  VALUE_INDEX_DOUBLE_LONG: {parts: [DOUBLE, LONG], <<: *unnamed}
  VALUE_INDEX_UINT64_T_INT64_T: {parts: [UINT64_T, INT64_T], <<: *unnamed}
  VALUE_INDEX_FLOAT_SHORT: {parts: [FLOAT, SHORT], <<: *unnamed}
# These are not predefined: Type_create_struct makes each from one element of two types. Only Put and Get take them.
struct:
  STRUCT_INT32_UINT64: {parts: [INT32_T, UINT64_T], make: [struct]}
  STRUCT_DOUBLE_INT8: {parts: [DOUBLE, INT8_T], make: [struct]}
  STRUCT_UINT8_INT16: {parts: [UINT8_T, INT16_T], make: [struct]}
  STRUCT_FLOAT_INT32: {parts: [FLOAT, INT32_T], make: [struct]}
character:  # in no group of the standard, so among the accumulates only the open suite uses them
  CHAR: {scalar: [signed, 1], c: char}
  WCHAR: {scalar: [signed, c_wchar]}
  CHARACTER: {scalar: [signed, 1], <<: *fortran}
