#!/usr/bin/env bash
# k8s-cluster.sh for ctest. Without root or micromamba there is no cluster, and its tests say so.
set -euo pipefail
if ((EUID != 0)) || ! command -v micromamba >/dev/null; then exit 0; fi
cluster=$(dirname "$0")/k8s-cluster.sh
"$cluster" down "$2"
[[ $1 == down ]] || "$cluster" up "$2"
