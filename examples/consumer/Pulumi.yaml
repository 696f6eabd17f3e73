name: cluster-storage
description: Storage that the workers of a Muster cluster may use, on the cloud that the cluster is on
main: index.cjs
runtime:
  name: nodejs
  options:
    typescript: false
