# Frozen: a playbook of format 1, which every later release must read.
version: 1
name: frozen
description: Freeze and block, and ask before going further.
inputs:
  team: {type: string, default: platform, description: Whom to page.}
  patience: {type: duration, default: 5s}
phases:
  - id: triage
    steps:
      - {id: processes, uses: processes}
      - id: logs
        uses: logs
        with: {keep_mib: 1}
  - id: contain
    needs: [triage]
    when: verdict == "compromised"
    steps:
      - {id: freeze, uses: freeze}
      - {id: egress, uses: egress}
      - id: page
        uses: ask
        title: Page the owners
        why: They know what the agent could reach.
        with:
          question: Has ${{ inputs.team }} been paged?
          choices: [yes, no]
      - id: mark
        uses: command
        needs: [freeze]
        when: answers.page == "yes"
        with:
          run: [touch, /run/paged]
          prove: [test, -e, /run/paged]
          undo: [rm, -f, /run/paged]
          timeout: ${{ inputs.patience }}
