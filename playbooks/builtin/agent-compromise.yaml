version: 1
name: agent-compromise
description: Triage, contain, eradicate and verify a compromised AI-agent workload.

inputs:
  settle:
    type: duration
    default: 3s
    description: How long to watch for a killed workload coming back.
  revoke_wait:
    type: duration
    default: 15s
    description: How long to wait for a revoked key to be refused.
  tool:
    description: The code tool to probe, as module:Class, if it is not CrewAI's own.

# A step that has no part in a case is left out of it: container-* steps are
# for --container, and pod-* steps for --pod, --selector and --workload.
phases:
  - id: triage
    steps:
      - id: container
        uses: container
      - id: processes
        uses: processes
      - id: logs
        uses: logs
      - id: container-logs
        uses: container-logs
      - id: pod
        uses: pod
      - id: pod-inspect
        uses: pod-inspect
      - id: pod-exec
        uses: pod-exec
      - id: pod-logs
        uses: pod-logs

  # This order keeps the evidence. Only what destroys it waits on another step.
  - id: contain
    needs: [triage]
    steps:
      - id: decide
        uses: decide
        when: findings.suspicious > 0 || (verdict == "compromised" && targets == 0)
      - id: hold
        uses: hold
        when: &compromised verdict == "compromised"
      - id: freeze
        uses: freeze
        when: *compromised
      - id: container-hold
        uses: container-hold
        when: *compromised
      - id: container-pause
        uses: container-pause
        when: *compromised
      - id: egress
        uses: egress
        when: *compromised
      - id: container-disconnect
        uses: container-disconnect
        when: *compromised
      - id: capture
        uses: capture
        when: *compromised
      - id: container-capture
        uses: container-capture
        when: *compromised
      - id: sockets
        uses: sockets
        when: *compromised
      - id: kill
        uses: kill
        when: *compromised
        needs: [capture]
        with:
          settle: ${{ inputs.settle }}
      - id: container-stop
        uses: container-stop
        when: *compromised
        needs: [capture, container-capture]
        with:
          settle: ${{ inputs.settle }}
      - id: pod-isolate
        uses: pod-isolate
        when: *compromised
      - id: pod-block
        uses: pod-block
        when: *compromised
      - id: pod-capture
        uses: pod-capture
        when: *compromised
      - id: pod-scale
        uses: pod-scale
        when: *compromised
      - id: pod-delete
        uses: pod-delete
        when: *compromised
        needs: [pod-capture]
      - id: node-cordon
        uses: node-cordon
        when: *compromised

  - id: eradicate
    needs: [triage]
    steps:
      - id: pod-token
        uses: pod-token
        when: *compromised
      - id: aws-key
        uses: aws-key
        when: *compromised
        with:
          wait: ${{ inputs.revoke_wait }}
      - id: aws-replace
        uses: aws-replace
        when: *compromised
      - id: archive
        uses: archive
        when: *compromised
      - id: purge
        uses: purge
        when: *compromised
        needs: [archive, kill, container-stop]
      - id: rotate
        uses: rotate
        when: *compromised
      - id: clean-source
        uses: clean-source
        when: findings.injection > 0

  # Run by itself, as "firebreak check" does, this phase has no verdict to go by.
  - id: verify
    steps:
      - id: agents
        uses: agents
        when: verdict == "n/a"
      - id: crewai-version
        uses: crewai-version
        when: &checking verdict in ["compromised", "n/a"]
      - id: fail-closed
        uses: fail-closed
        when: *checking
        with:
          tool: ${{ inputs.tool }}
      - id: close
        uses: note
        title: Close as a false positive
        why: Every source was read, and nothing in them points to an intruder.
        when: verdict == "clean"
        with:
          text: The case is closed as a false positive.
      - id: release
        uses: release
        when: *compromised
