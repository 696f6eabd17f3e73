# A VM for each pod, with a static public address and a private one for the pod.
name: pods
cloud: gcp
region: europe-west4

access:
  sshFrom: [203.0.113.0/24] # Put your own range here, and in `inbound` below.

identity:
  workerRoles: [roles/artifactregistry.reader]

pools:
  cells:
    kind: vms
    size: e2-standard-2
    count: 2
    publicIp: true
    podAddresses: 1
    inbound:
      agent: { from: [203.0.113.0/24], ports: [6421] }
    initCommand: |
      apt-get update && apt-get install -y podman
