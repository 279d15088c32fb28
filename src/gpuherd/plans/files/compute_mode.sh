# The driver forgets the mode at boot and, without persistence, when its last client leaves.
PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin

[ "$mode" = DEFAULT ] || nvidia-smi --persistence-mode=1
exec nvidia-smi --compute-mode="$mode"
