version: 1
name: pod-block
description: Freeze, cut off and capture a pod's containers from their node.

# The freeze fails a liveness probe, so all that dies with a container comes before the logs.
phases:
  - id: triage
    steps:
      - id: processes
        uses: processes
  - id: contain
    needs: [triage]
    steps:
      - id: freeze
        uses: freeze
      - id: egress
        uses: egress
      - id: capture
        uses: capture
      - id: sockets
        uses: sockets
      - id: logs
        uses: logs
