"""What the Fortran suite uses of the bindings: their names, their types and their constants."""

from rmacheck.standard.tables import OPERATORS

BINDINGS = {"mpi_f08": "use mpi_f08", "mpi": "use mpi", "mpif_h": "mpif.h"}
# How Fortran declares an element of each datatype, or one part of a pair.
DECLARED = {
    "INTEGER": "integer",
    "INTEGER8": "integer(8)",
    "REAL": "real",
    "DOUBLE_PRECISION": "double precision",
    "COMPLEX": "complex",
    "DOUBLE_COMPLEX": "complex(kind(1d0))",
    "LOGICAL": "logical",
    "2INTEGER": "integer",
    "2REAL": "real",
    "2DOUBLE_PRECISION": "double precision",
}
# A section's descriptor holds the size of an element, so these have three different sizes.
SECTION_TYPES = ("INTEGER", "DOUBLE_PRECISION", "DOUBLE_COMPLEX")
# The calls take these from the binding itself, and not from C. Each name lacks its MPI_.
HANDLES = (*DECLARED, *OPERATORS, "INFO_NULL", "REQUEST_NULL")
ASSERTIONS = tuple(f"MODE_{name}" for name in ("NOCHECK", "NOSTORE", "NOPUT", "NOPRECEDE", "NOSUCCEED"))
KEYS = tuple(f"WIN_{name}" for name in ("BASE", "SIZE", "DISP_UNIT", "CREATE_FLAVOR", "MODEL"))
NUMBERS = (*ASSERTIONS, *KEYS, "LOCK_SHARED", "LOCK_EXCLUSIVE", "UNDEFINED")

FOLDER_VARIABLE = "RMACHECK_FORTRAN"  # tells the ranks where the launcher has built their libraries
OBSTACLES = "obstacles.json"  # in that folder: for each binding that has no library, the outcome of its cases
