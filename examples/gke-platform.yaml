# A GKE cluster with private nodes, a fixed pool for services, and spot GPUs that scale from zero.
name: platform
cloud: gcp
region: us-central1
tags:
  team: ml

gke:
  authorizedNetworks: [203.0.113.0/24] # Put your own range here.
  iamTemplate: gke/iam.yaml
  email: lead@example.com
  workloadIdentity:
    user: [training/trainer]
  autoProvisioning:
    maxCpus: 128
    maxMemoryGiB: 512
    maxGpus: { nvidia-tesla-t4: 8 }

pools:
  system:
    size: e2-standard-4
    count: 2
    zones: [us-central1-a, us-central1-b]
  gpu:
    size: n1-standard-8
    max: 8
    spot: true
    gcp:
      accelerators: [{ type: nvidia-tesla-t4 }]
    gke:
      labels: { workload: training }
