#!/bin/sh
# check-and-link.sh LDCUDA [OPTION...] -- COMMAND...: runs the link unless ldcuda finds an error in it.
# A command that ldcuda cannot check, which is exit status 2, still runs.
ldcuda=$1
shift
"$ldcuda" check "$@"
[ $? -ne 1 ] || exit 1
while [ "$1" != -- ]; do shift; done
shift
exec "$@"
