# A VM for each pod. Each has a resource group of its own, so removing a node removes all that it had.
name: pods
cloud: azure
region: westeurope

access:
  sshFrom: [203.0.113.0/24] # Put your own range here, and in `inbound` below.

pools:
  cells:
    kind: vms
    size: Standard_D2s_v5
    count: 2
    publicIp: true
    podAddresses: 1
    inbound:
      agent: { from: [203.0.113.0/24], ports: [6421] }
    azure:
      dnsLabel: example-cell
      resourceGroupPerNode: true
    initCommand: |
      apt-get update && apt-get install -y podman
