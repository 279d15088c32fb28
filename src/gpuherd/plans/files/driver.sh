# Loads the GPU's modules and makes the nvidia driver's device nodes, where they are missing.
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin

for module in $modules; do
    [ -d "/sys/module/$module" ] || modprobe "$module"
done
case " $modules " in *" nvidia "*) ;; *) exit 0 ;; esac

parameter() {
    awk -v key="$1:" '$1 == key { print $2 }' /proc/driver/nvidia/params
}

major() {
    awk -v names="^($1)\$" '$2 ~ names { print $1; exit }' /proc/devices
}

# The module's own options hold where they restrict the nodes. Its default would open them to all.
mode=$(parameter DeviceFileMode)
if [ $((${mode:-2} & 2)) -eq 0 ]; then
    owner="$(parameter DeviceFileUID):$(parameter DeviceFileGID)"
    mode=$(printf %o "$mode")
else
    owner=root:video
    mode=660
fi

make_node() {
    [ ! -e "$1" ] || return 0
    mknod -m 600 "$1" c "$2" "$3"
    chown "$owner" "$1"
    chmod "$mode" "$1"
}

gpu_major=$(major 'nvidia|nvidia-frontend')
make_node /dev/nvidiactl "$gpu_major" 255
for minor in $(awk '/^Device Minor/ { print $3 }' /proc/driver/nvidia/gpus/*/information); do
    make_node "/dev/nvidia$minor" "$gpu_major" "$minor"
done
make_node /dev/nvidia-uvm "$(major nvidia-uvm)" 0
make_node /dev/nvidia-uvm-tools "$(major nvidia-uvm)" 1
