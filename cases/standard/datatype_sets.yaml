# Sets of datatypes that matrices may name, besides the standard's groups.
c_pairs: [2INT, FLOAT_INT, SHORT_INT, DOUBLE_INT, LONG_INT, LONG_DOUBLE_INT]
# Every kind of element: each form and width, and each padded pair.
kinds: [UINT8_T, SHORT, INT, UINT64_T, FLOAT, DOUBLE, LONG_DOUBLE, REAL16, C_BOOL, C_FLOAT_COMPLEX, C_DOUBLE_COMPLEX,
        C_LONG_DOUBLE_COMPLEX, 2INT, SHORT_INT, DOUBLE_INT, LONG_INT, LONG_DOUBLE_INT]
# One type for each size and group.
representatives: [UINT8_T, SHORT, INT, UINT64_T, AINT, BYTE, FLOAT, DOUBLE, LONG_DOUBLE, INTEGER1, INTEGER2, INTEGER,
                  INTEGER8, C_BOOL, LOGICAL, C_FLOAT_COMPLEX, C_DOUBLE_COMPLEX, C_LONG_DOUBLE_COMPLEX, 2INT, DOUBLE_INT,
                  LONG_DOUBLE_INT]
# The types that hardware atomics and fast paths favour.
common: [UINT8_T, INT, UINT64_T, DOUBLE, C_DOUBLE_COMPLEX, 2INT]
# The types that the fortran suite declares in Fortran.
fortran_basic: [INTEGER, INTEGER8, REAL, DOUBLE_PRECISION, COMPLEX, DOUBLE_COMPLEX, LOGICAL, 2INTEGER, 2REAL, 2DOUBLE_PRECISION]
