# Training across nodes with eight H200 GPUs each, joined by RDMA. docs/training.md says what is built.
name: training
cloud: gcp
region: us-central1
zones: [us-central1-b]

head:
  size: n2-standard-8

pools:
  # Two nodes for a day, all at once or not at all. `up` does not wait for them, and `muster status` shows the queue.
  train:
    size: a3-ultragpu-8g
    count: 2
    fabric: true
    scratch: /scratch
    gcp:
      provisioningModel: FLEX_START
      maxRunSeconds: 86400

  # Ray adds these when a job asks for more GPUs. They join the same fabric.
  burst:
    size: a3-ultragpu-8g
    count: 0
    max: 2
    spot: true
    fabric: true
    scratch: /scratch
    ray:
      resources: { CPU: 224, GPU: 8 }
