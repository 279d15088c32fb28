---
# A node follows the last family whose conditions it meets, so a newer release or board
# follows the nearest known rules. `since_soc` and `since_l4t` are lower bounds.
#
# `needs` lists the device nodes that CUDA opens. `access` is rw and `group` is video unless
# given. A pattern must match at least one node. An `optional` node is judged only if present.
# Debugger, profiler and scheduler nodes are closed by design, and are left out.
families:
  - name: discrete
    modules: [nvidia, nvidia_uvm]
    needs:
      - &control {path: /dev/nvidiactl}
      - &card {path: "/dev/nvidia[0-9]*"}
      - &unified_memory {path: /dev/nvidia-uvm}

  - name: nvhost
    since_soc: 0
    modules: [nvgpu]
    needs:
      - {path: /dev/nvmap}
      - {path: /dev/nvhost-ctrl, optional: true}
      - {path: /dev/nvhost-ctrl-gpu}
      - {path: /dev/nvhost-gpu}
      - {path: /dev/nvhost-as-gpu}
      - {path: /dev/nvhost-tsg-gpu, optional: true}

  - name: nvgpu
    since_soc: 194
    since_l4t: 34
    modules: [nvmap, nvgpu]
    needs:
      - &memory {path: /dev/nvmap}
      - &gpu_control {path: /dev/nvgpu/igpu0/ctrl}
      - &address_space {path: /dev/nvgpu/igpu0/as, optional: true}
      - &channel {path: /dev/nvgpu/igpu0/channel, optional: true}
      - &power {path: /dev/nvgpu/igpu0/power, optional: true}
      - &channel_group {path: /dev/nvgpu/igpu0/tsg, optional: true}
      - {path: /dev/nvhost-ctrl, optional: true}

  - name: nvgpu-drm
    since_soc: 234
    since_l4t: 36
    modules: [nvmap, nvgpu]
    needs:
      - *memory
      - *gpu_control
      - *address_space
      - *channel
      - *power
      - *channel_group
      - &render {path: "/dev/dri/renderD*", group: render, optional: true}

  - name: openrm
    since_soc: 264
    since_l4t: 38
    modules: [nvidia, nvidia_uvm]
    needs:
      - *control
      - *card
      - *unified_memory
      - {path: /dev/nvmap, access: r}
      - *render

# The toolkit that comes with each L4T release, from that release on.
toolkit_since_l4t:
  "19": "6.0"
  "21": "6.5"
  "23": "7.0"
  "24.2": "8.0"
  "28.2": "9.0"
  "31": "10.0"
  "32.4": "10.2"
  "34": "11.4"
  "36": "12.2"
  "36.4": "12.6"
  "38": "13.0"
  "39": "13.2"

# The toolkit that was released with each driver branch, from that branch on.
toolkit_since_driver:
  "410": "10.0"
  "418": "10.1"
  "440": "10.2"
  "450": "11.0"
  "460": "11.2"
  "470": "11.4"
  "510": "11.6"
  "515": "11.7"
  "520": "11.8"
  "525": "12.0"
  "530": "12.1"
  "535": "12.2"
  "545": "12.3"
  "550": "12.4"
  "555": "12.5"
  "560": "12.6"
  "570": "12.8"
  "575": "12.9"
  "580": "13.0"
  "590": "13.1"
  "595": "13.2"
  "610": "13.3"
