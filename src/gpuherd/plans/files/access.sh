# Opens to group video those of the nvidia driver's nodes that only root can use.
# They are made with mknod, so no udev rule reaches them.
PATH=/usr/sbin:/usr/bin:/sbin:/bin

find /dev -maxdepth 1 -type c \( -name nvidiactl -o -name 'nvidia[0-9]*' -o -name nvidia-uvm \) \
    -user root \( -group root -o -group video \) ! -perm -006 \
    -exec chgrp video {} \; -exec chmod 660 {} \;
