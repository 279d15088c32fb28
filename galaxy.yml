---
namespace: gpuherd
name: cluster
version: 0.1.0
readme: README.md
authors: [The gpuherd maintainers]
description: Provision, check and repair CUDA on Jetson and x86 GPU clusters
license: [Apache-2.0]
tags: [cuda, gpu, hpc, jetson, infrastructure, linux]
