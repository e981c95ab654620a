# The label is exclusive, so the GPU machine stays free for jobs that ask for it:
#   heddle shell -node_label_expression gpu -container_resources memory-mb=8Gi,gpu=1 -shell_command ...
labels: { gpu: exclusive }

nodes:
  - { name: workstation, memory: 32 GB, vcores: 16, disks: [SSD] }
  - { name: gpubox, label: gpu, memory: 64 GB, vcores: 16, disks: [SSD, DISK], resources: { gpu: 2 } }
