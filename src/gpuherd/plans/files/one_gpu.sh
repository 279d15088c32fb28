set -fu

usage() {
    cat <<END
Usage: gpuherd-one-gpu [--share] [--wait] COMMAND [ARGUMENT...]
Runs COMMAND with one GPU of its own as device 0, taken from CUDA_VISIBLE_DEVICES if that is set.
Under mpirun or srun, each local rank gets the next GPU. Otherwise a free one is locked.
  --share  let local ranks share GPUs, where there are more ranks than GPUs
  --wait   wait for a GPU to be free
END
}

refuse() {
    echo "gpuherd-one-gpu: $2" >&2
    exit "$1"
}

gpu_count() {
    count=$(nvidia-smi -L 2>/dev/null | grep -c '^GPU ')
    [ "$count" -gt 0 ] || count=$(find /dev -maxdepth 1 -name 'nvidia[0-9]*' | wc -l)
    # An older Jetson has one GPU, and neither of these.
    echo $((count > 0 ? count : 1))
}

local_rank() {
    # mpirun's come first: inside an allocation, Slurm's describes only mpirun's daemon.
    rank=${OMPI_COMM_WORLD_LOCAL_RANK:-${MPI_LOCALRANKID:-${MV2_COMM_WORLD_LOCAL_RANK:-}}}
    # A batch script has a SLURM_LOCALID too, but is no step, and may start several programs.
    is_batch=$([ -z "${SLURM_JOB_ID:-}" ] || [ -n "${SLURM_STEP_ID:-}" ] || echo yes)
    if [ -z "$rank" ] && [ -z "$is_batch" ]; then
        rank=${SLURM_LOCALID:-}
        case "${SLURM_GPUS_PER_TASK:-}${SLURM_TRES_PER_TASK:-}" in
            # Slurm has already given this task GPUs of its own.
            [0-9]* | *gpu*) rank=0 ;;
        esac
    fi
    echo "$rank"
}

gpu_of_rank() {
    rank=$1
    shift
    case $rank in *[!0-9]*) refuse 2 "the local rank '$rank' is not a number" ;; esac
    [ "$rank" -lt $# ] || [ -n "$share" ] ||
        refuse 75 "local rank $rank has no GPU of its own, as there are $#: start fewer, or use --share"
    shift $((rank % $#))
    gpu=$1
}

# The lock is on descriptor 9, which the command inherits. It ends when the command does.
lock() {
    file=$(find /run/lock /tmp -maxdepth 0 -perm -1002 2>/dev/null | head -n 1)/gpuherd-gpu-$(printf %s "$1" | tr -c 'A-Za-z0-9-' _)
    [ -e "$file" ] || (umask 022 && set -C && : >"$file") 2>/dev/null
    { [ -f "$file" ] && [ -r "$file" ]; } || refuse 1 "cannot use the lock file $file"
    exec 9<"$file"
    flock --nonblock 9 &&
        ! nvidia-smi --id="$1" --query-compute-apps=pid --format=csv,noheader 2>/dev/null |
        grep -q '^[0-9]'
}

lock_free_gpu() {
    while :; do
        for gpu; do
            ! lock "$gpu" || return 0
        done
        exec 9<&-
        [ -n "$wait" ] || refuse 75 "no GPU is free: use --wait to wait for one"
        sleep 1
    done
}

share='' wait=''
while :; do
    case ${1-} in
        --share) share=1 ;;
        --wait) wait=1 ;;
        -h | --help) usage && exit ;;
        --) shift && break ;;
        -*) refuse 2 "unknown option $1" ;;
        *) break ;;
    esac
    shift
done
[ $# -gt 0 ] || { usage >&2 && exit 2; }

if [ -z "${CUDA_VISIBLE_DEVICES+set}" ]; then
    # CUDA then numbers the GPUs as nvidia-smi does.
    export CUDA_DEVICE_ORDER="${CUDA_DEVICE_ORDER:-PCI_BUS_ID}"
    CUDA_VISIBLE_DEVICES=$(seq -s , 0 $(($(gpu_count) - 1)))
fi
# CUDA reads the list only up to its first invalid entry.
gpus=$(echo "$CUDA_VISIBLE_DEVICES" | tr -d ' ' | tr , '\n' | sed -En '/^([0-9]+|(GPU|MIG)-.+)$/!q; p')
[ -n "$gpus" ] || refuse 75 "CUDA_VISIBLE_DEVICES='$CUDA_VISIBLE_DEVICES' leaves no GPU"

rank=$(local_rank)
if [ -n "$rank" ]; then gpu_of_rank "$rank" $gpus; else lock_free_gpu $gpus; fi
export CUDA_VISIBLE_DEVICES="$gpu"
exec "$@"
