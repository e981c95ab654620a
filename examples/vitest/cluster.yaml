labels: { gpu: exclusive }
nodes:
  - { name: workstation }
  - { name: trainer, label: gpu }
