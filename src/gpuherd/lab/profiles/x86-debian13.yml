---
# The x86 server on Debian 13, which has Open MPI 5.
like: x86
debian: trixie
